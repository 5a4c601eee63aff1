package tunnelsim.nodes;

import inet.node.inet.StandardHost;

//
// INET's ~StandardHost with ~TunnelTcp, and a ~LinkInterface on each `pppg` gate.
//
module Host extends StandardHost
{
    parameters:
        tcp.typename = default("TunnelTcp");
        ppp[*].typename = default("LinkInterface");
}
