package tunnelsim.net;

import inet.common.SimpleModule;

//
// A stateful NAT in a router. A packet from the inside gets the public address and the port of its
// mapping. One for the public address gets in only from an address and port that the mapping has sent to. The network
// must route the whole pool to this router.
//
// Each entry of `schedule` is a reconnect, as of a DSL router: {at: 5s, downFor: 6.6s}. All mappings are lost,
// nothing passes for `downFor` (0s by default), and the public address becomes the next of the pool.
//
// <b>Standards.</b> RFC 4787: endpoint-independent mapping, address- and port-dependent filtering, refresh only by
// outgoing packets, and fragments that arrive in order. RFC 5382: TCP's timeouts, which packets from either side
// restart. RFC 5508: pings from the inside, and ICMP errors in both directions. Each default timeout is the least that
// its RFC allows.
//
// <b>Deviations.</b> A new mapping has a new port. Other protocols, such as SCTP and ESP, are dropped. There is
// no hairpinning, and computed checksums are not corrected.
//
simple Nat extends SimpleModule
{
    parameters:
        @class(Nat);
        string ipv4Module = default("^.ipv4.ip");
        string inside = default("192.168.0.0/16");
        string pool = default("203.0.113.0/24"); // the public address starts as its first
        double idleTimeout @unit(s) = default(-1s); // of every kind of idle mapping; -1s leaves each kind its own
        double udpTimeout @unit(s) = default(idleTimeout > 0s ? idleTimeout : 120s);
        double pingTimeout @unit(s) = default(idleTimeout > 0s ? idleTimeout : 60s);
        double tcpTimeout @unit(s) = default(idleTimeout > 0s ? idleTimeout : 7440s); // of an established connection
        double tcpTransitoryTimeout @unit(s) = default(idleTimeout > 0s ? idleTimeout : 240s); // of one that is unanswered, closed or reset
        object schedule = default([]);
        string startAfter = default(""); // the schedule counts from when this module is ready; empty is the start of the run
        displayStringTextFormat = default("{publicAddress}");
        @display("i=block/switch");
        @signal[mapped](type=bool);
        @signal[filtered](type=bool);
        @signal[linkDownTime](type=simtime_t);
        @statistic[mappings](title="mappings made"; source=mapped; record=count);
        @statistic[filtered](title="incoming packets without a mapping"; record=count);
        @statistic[linkDownTime](title="how long each reconnect passed nothing"; unit=s; record=count,mean);
}
