package tunnelsim.security.ipsec;

import inet.common.SimpleModule;

//
// IPsec to one peer, in the kernel and with static keys, so it is up from the start. It protects what this host sends
// to the peer, and in tunnel mode also what it sends or forwards to `routes`. Both ends need the same settings.
// It drops what arrives unprotected from those addresses, except for ICMP errors about its own packets.
//
// A packet is protected whole and fragmented afterwards. One with don't-fragment that would not fit is dropped, and
// ICMP tells its source the size that would, so TCP adapts within its first flight.
//
// <b>Standards.</b> ESP (RFC 4303) with CBC (RFC 3602), CTR (RFC 3686), GCM (RFC 4106) or ChaCha20-Poly1305
// (RFC 7634), and AH (RFC 4302), with truncated HMACs (RFC 2403, 2404, 4868). Path MTU as in RFC 4301, section 8.
// ECN marks reach the protected packet, as on Linux or by RFC 6040.
//
// <b>Deviations.</b> There is no IKE, and so no replay check (RFC 4303, section 3.3.3). No NAT traversal, traffic
// padding, or AH around ESP. A lower path MTU is never raised again.
//
simple Ipsec extends SimpleModule
{
    parameters:
        @class(Ipsec);
        string ipv4Module = default("^.ipv4.ip");
        string peerAddress = default(""); // an IPv4 address or a module path
        string routes = default(""); // prefixes behind the peer, separated by spaces
        string protocol @enum("esp", "ah") = default("esp");
        string mode @enum("tunnel", "transport") = default("tunnel");
        string cipher = default("aes-128-gcm"); // of ESP: OpenSSL's name, or "none"
        string mac = default("hmac-sha256"); // unless the cipher has its own; "none" for ESP without integrity
        bool copyDontFragment = default(true); // false lets a tunnel fragment whatever does not fit
        string ecnMode @enum("auto", "off", "rfc6040", "linux") = default("auto"); // of tunnel mode, as ~TunEndpoint has it; "auto" is "linux"
        int queueCapacity = default(1000); // packets that may wait for the CPU to protect them
        displayStringTextFormat = default("{status}");
        @inHostCaption;
        @display("i=block/encap");
        @signal[protectedBytes](type=long);
        @signal[cleartext](type=bool);
        @signal[tooBig](type=bool);
        @signal[packetDropped](type=inet::Packet);
        @statistic[bytesSent](title="protected packets sent, before fragmentation"; source=protectedBytes; unit=B; record=count,sum,max);
        @statistic[tooBig](title="packets dropped because they would not fit"; record=count);
        @statistic[cleartextDrops](title="packets dropped because they arrived unprotected"; source=cleartext; record=count);
        @statistic[queueDrops](title="packets dropped by the full queue"; source=packetDropReasonIsQueueOverflow(packetDropped); record=count);
    gates:
        input ipIn;
        output ipOut;
}
