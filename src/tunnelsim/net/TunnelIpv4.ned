package tunnelsim.net;

import inet.networklayer.ipv4.IIpv4;
import inet.networklayer.ipv4.Ipv4;

//
// INET's IPv4 with Linux's handling of fragments. Its packets skip the host's dispatchers, which saves CPU time.
//
// A UDP datagram or a ping has don't-fragment if it fits the path's MTU, and is fragmented here otherwise. That MTU is
// the interface's until a router reports a smaller one (RFC 1191). Where ICMP is blocked, long packets vanish.
//
// A packet that misses a fragment holds its memory until `fragmentTimeout`, and all fragments are dropped while such
// packets hold more than `fragmentMemory`. No ICMP error tells of a packet that is given up.
//
// It is the default of tunnelsim's nodes. A network layer with an `ip` of its own, such as one for emulation, needs
// `ipv4.ip.typename` set too.
//
simple TunnelIpv4 extends Ipv4 like IIpv4
{
    parameters:
        @class(TunnelIpv4);
        bool setsDontFragment = default(true); // on UDP and pings; false lets routers fragment them. TCP has `pathMtuDiscovery`
        double pathMtuLifetime @unit(s) = default(600s); // a reported MTU is forgotten after this long
        int fragmentMemory @unit(B) = default(4MiB); // a full fragment takes 2304B
        fragmentTimeout = default(30s);
        @signal[pathMtuReported](type=bool);
}
