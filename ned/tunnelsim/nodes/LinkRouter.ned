package tunnelsim.nodes;

import inet.node.inet.Router;

//
// INET's ~Router with a ~LinkInterface on each `pppg` gate.
//
module LinkRouter extends Router
{
    parameters:
        int ipVersion = default(4); // with 6 it forwards both
        hasIpv6 = default(checkedIpVersion("ipVersion") == 6);
        ipv4.ip.typename = default("TunnelIpv4");
        ipv4.configurator.typename = default("RestoringConfigurator");
        ipv6.typename = default("TwinIpv6Layer");
        ppp[*].typename = default("LinkInterface");
}
