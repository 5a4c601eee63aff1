package tunnelsim.security.ipsec;

//
// IPsec to one peer, by policy. It protects what this host sends to the peer's addresses, and in tunnel mode also what
// it sends or forwards to `routes`. Both ends need the same settings. It drops what arrives unprotected from those
// addresses, except for IKE and for ICMP errors about its own packets, and what arrives protected from any other.
//
// With static keys it is up from the start. With IKEv2, a packet for which there is no SA is dropped and starts the
// handshake, as with strongSwan's `start_action = trap`. `initiateAt` starts it beforehand.
//
// A multi-homed peer needs an IKE SA and a pair of child SAs for each pair of addresses. With `addressLists` one serves
// them all (RFC 3554, section 2), and its packets share one replay window.
//
// A packet is protected whole and fragmented afterwards. One with don't-fragment that would not fit is dropped, and
// ICMP tells its source the size that would, so TCP adapts within its first flight.
//
// <b>Standards.</b> As ~IpsecBase. Path MTU as in RFC 4301, section 8. ECN marks reach the protected packet, as on
// Linux or by RFC 6040.
//
// <b>Deviations.</b> As ~IpsecBase. A lower path MTU is never raised again. Only tunnel mode passes a NAT, and only to
// a peer with one address. The lists of addresses are fixed, and travel as IKEv2's traffic selectors, where RFC 3554
// extends IKEv1. With them, IKE sends each retransmission to the peer's next address. A host that shuts down does not
// delete its SAs at the peer, and one that changes its address does not use MOBIKE.
//
simple Ipsec extends IpsecBase
{
    parameters:
        @class(Ipsec);
        string ipv4Module = default("^.ipv4.ip");
        string peerAddress = default(""); // IPv4 addresses or module paths of one host, separated by spaces; its bare name stands for all its links
        string routes = default(""); // prefixes behind the peer, separated by spaces
        string protocol @enum("esp", "ah") = default("esp");
        string mode @enum("tunnel", "transport") = default("tunnel");
        keying = default("static");
        double initiateAt @unit(s) = default(inf s); // IKE sets up the SAs of all pairs of addresses at this time, and the module is then ready for a `startAfter`
        bool addressLists = default(false); // one IKE SA and one pair of child SAs for all addresses of the two hosts
        string ecnMode @enum("auto", "off", "rfc6040", "linux") = default("auto"); // of tunnel mode, as ~TunEndpoint has it; "auto" is "linux"
        int queueCapacity = default(1000); // packets that may wait for the CPU to protect them
        @inHostCaption;
        @signal[ready](type=bool);
        @signal[associations](type=long);
        @signal[protectedBytes](type=long);
        @signal[cleartext](type=bool);
        @signal[uncovered](type=bool);
        @signal[tooBig](type=bool);
        @signal[packetDropped](type=inet::Packet);
        @statistic[upAt](title="when all SAs of initiateAt were last up"; source=timeOf(ready); unit=s; record=last);
        @statistic[associations](title="child SAs in use, one for each direction"; record=max,last,vector?; interpolationmode=sample-hold);
        @statistic[bytesSent](title="protected packets sent, before fragmentation"; source=protectedBytes; unit=B; record=count,sum,max);
        @statistic[tooBig](title="packets dropped because they would not fit"; record=count);
        @statistic[cleartextDrops](title="packets dropped because they arrived unprotected"; source=cleartext; record=count);
        @statistic[policyDrops](title="protected packets dropped because their source is neither the peer nor in routes"; source=uncovered; record=count);
        @statistic[queueDrops](title="packets dropped by the full queue"; source=packetDropReasonIsQueueOverflow(packetDropped); record=count);
    gates:
        input ipIn;
        output ipOut;
        input socketIn @loose; // of IKE
        output socketOut @loose;
}
