package tunnelsim.net.ipv6;

import inet.common.SimpleModule;

//
// INET's IPv6 with Linux's handling of fragments, as ~TunnelIpv4 has it. A router never fragments: it drops a packet
// that is too long and reports its MTU. The source remembers that, and cuts later packets to fit unless their sender has
// forbidden it. An interface whose MTU is below 1280 bytes stops the run.
//
simple TunnelIpv6 extends SimpleModule
{
    parameters:
        @class(TunnelIpv6);
        string interfaceTableModule;
        string routingTableModule = "^.routingTable";
        string icmpv6Module = "^.icmpv6";
        double pathMtuLifetime @unit(s) = default(600s); // a reported MTU is forgotten after this long
        int fragmentMemory @unit(B) = default(4MiB);
        double fragmentTimeout @unit(s) = default(60s);
        @display("i=block/network2");
        @signal[pathMtuReported](type=bool);
        @signal[packetDropped](type=inet::Packet);
        @signal[packetSentToUpper](type=inet::Packet);
        @signal[packetReceivedFromUpper](type=inet::Packet);
        @signal[packetReceivedFromLower](type=inet::Packet);
    gates:
        input transportIn;
        output transportOut;
        input queueIn;
        output queueOut;
}
