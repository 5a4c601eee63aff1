package tunnelsim.nodes;

import inet.node.inet.Router;

//
// INET's ~Router with a ~LinkInterface on each `pppg` gate.
//
module LinkRouter extends Router
{
    parameters:
        ipv4.ip.typename = default("TunnelIpv4");
        ipv4.configurator.typename = default("RestoringConfigurator");
        ppp[*].typename = default("LinkInterface");
}
