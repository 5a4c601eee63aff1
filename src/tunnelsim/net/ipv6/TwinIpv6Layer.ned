package tunnelsim.net.ipv6;

import inet.common.MessageDispatcher;
import inet.networklayer.contract.INetworkLayer;

//
// INET's IPv6, on the addresses and routes of the node's IPv4. The address a.b.c.d has the twin fd00:a:b:c::d, so
// 10.1.1.2 has fd00:a:1:1::2, and a packet to a twin takes the way that IPv4 would. A configurator, a ~Roamer or a
// tunnel's `routes` therefore serve both versions. It is the default of tunnelsim's nodes with `hasIpv6`.
//
// <b>Standards.</b> RFC 8200, with ICMPv6 (RFC 4443) and the discovery of a path's MTU (RFC 8201).
//
// <b>Deviations.</b> There are no other addresses, no multicast and no flow labels. There is no neighbour discovery
// either: an address works at once, and every node knows its neighbours.
//
// These types extend none of INET's, so that they load with an INET that was built without IPv6.
//
module TwinIpv6Layer like INetworkLayer
{
    parameters:
        string interfaceTableModule;
        bool forwarding = default(false);
        bool multicastForwarding = default(false);
        *.interfaceTableModule = default(absPath(this.interfaceTableModule));
        @display("i=block/fork");
    gates:
        input ifIn;
        output ifOut;
        input transportIn;
        output transportOut;
    submodules:
        routingTable: TwinRoutingTable {
            isRouter = parent.forwarding;
            @display("p=100,100;is=s");
        }
        up: MessageDispatcher {
            @display("p=450,100;b=400,5");
        }
        icmpv6: TunnelIcmpv6 {
            @display("p=550,200");
        }
        lp: MessageDispatcher {
            @display("p=450,300;b=400,5");
        }
        ipv6: TunnelIpv6 {
            @display("p=450,400");
        }
    connections:
        transportIn --> { @display("m=n"); } --> up.in++;
        transportOut <-- { @display("m=n"); } <-- up.out++;
        up.out++ --> lp.in++;
        up.in++ <-- lp.out++;
        up.out++ --> icmpv6.transportIn;
        up.in++ <-- icmpv6.transportOut;
        icmpv6.ipv6Out --> lp.in++;
        icmpv6.ipv6In <-- lp.out++;
        lp.out++ --> ipv6.transportIn;
        lp.in++ <-- ipv6.transportOut;
        ipv6.queueOut --> { @display("m=s"); } --> ifOut;
        ipv6.queueIn <-- { @display("m=s"); } <-- ifIn;
}
