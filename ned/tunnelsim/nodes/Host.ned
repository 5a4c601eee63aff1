package tunnelsim.nodes;

import inet.node.inet.StandardHost;

//
// INET's ~StandardHost with ~TunnelTcp, a ~LinkInterface on each `pppg` gate, and
// ~TunnelSctp if `hasSctp` is set.
//
module Host extends StandardHost
{
    parameters:
        tcp.typename = default("TunnelTcp");
        sctp.typename = default("TunnelSctp");
        ppp[*].typename = default("LinkInterface");
}
