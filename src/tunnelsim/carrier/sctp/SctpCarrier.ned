package tunnelsim.carrier.sctp;

import inet.common.SimpleModule;
import tunnelsim.contract.ICarrier;

//
// Carries messages over the host's ~TunnelSctp, which has the timers and the receive buffer.
// Each message has a stream, and may be unordered or limited in its retransmissions or its lifetime.
// "All acknowledged" is SCTP's sender-dry event.
//
// <b>Standards.</b> SCTP (RFC 9260) with partial reliability by lifetime or count (RFC 3758, 7496),
// message interleaving (RFC 8260), quick failover (RFC 7829), ADD-IP (RFC 5061), AUTH (RFC 4895), the I bit (RFC 7053),
// path MTU discovery by ICMP (RFC 1191), and concurrent multipath transfer with split fast retransmit and a window
// update for each path (Iyengar, Amer and Stewart).
//
// <b>Deviations.</b> A SACK or FORWARD-TSN is always a packet of its own. A lower path MTU is never raised
// again. A message that fills the receive window is read in parts, but reaches the layer above whole. There
// is no reneging or stream reset. Without reneging, one FORWARD-TSN can skip several gaps, and does. INIT
// and SHUTDOWN are first repeated after sctp.rtoInitial, whatever the round trip. A listener keeps state
// from the INIT on. Heartbeats have no jitter. Both ends must be SctpCarriers. The kernel pays for AUTH and
// encryption just after it has sent or accepted a packet. A lifetime is checked whenever the association could
// send, as on Linux, and by no timer of its own. Unlike Linux, it gives up no message that is on its way for the
// first time. Interleaving is not announced in the handshake.
//
// Below ~SecureSctp and ~SecureSocketSctp, that layer decides what is authenticated and encrypted.
//
simple SctpCarrier extends SimpleModule like ICarrier
{
    parameters:
        @class(SctpCarrier);
        string remoteAddress = default(""); // where a client connects to: addresses or module paths of one host, the primary first
        int port = default(5201); // the server's port
        int ipVersion = default(hostIpVersion()); // 4 or 6
        string localAddresses = default(""); // offered to the peer, beside those that the handshake needs; "*" is all; each of the peer's is a path
        object addressChanges = default([]); // in order, counted from the handshake: [{at: 1s, add: "client%ppp1"}, {at: 2s, primary: ...}, {at: 3s, delete: ...}]

        int streams = default(16); // outgoing
        string scheduler = default("fcfs"); // as Linux; or round_robin, fair_bandwidth, priority, per_packet, preemptive, weighted_fair
        bool interleaving = default(false); // I-DATA chunks, between any two of which the scheduler may turn to another stream; the same at both ends
        int sendBuffer @unit(B) = default(212992B); // for what is unsent or unacknowledged
        string sendBufferAccounting @enum("memory", "payload") = default("memory"); // as Linux, which counts its bookkeeping for each chunk; or as BSD
        int reservedBuffer @unit(B) = default(int(sendBuffer / 16)); // the part that priority and preemptive keep for priority 0
        bool nagle = default(true); // hold less than a packet's worth while data is outstanding; false is SCTP_NODELAY

        bool cmt = default(false); // send on all paths at once
        string authentication @enum("auto", "on", "off") = default("auto"); // AUTH with HMAC-SHA-1 for DATA and FORWARD-TSN; "auto" is on below DTLS; the same at both ends
        string encryption = default("none"); // a cipher, by OpenSSL's name, for the chunks of each packet with data, headers included (Seggelmann, section 8.2.2.2); the same at both ends
        bool quickFailover = default(true); // leave a path at its first timeout, not after sctp.pathMaxRetrans
        bool failBack = default(true); // return to the primary path when it answers again
        displayStringTextFormat = default("port {port}");
        @display("i=block/socket");
        @signal[retransmission](type=bool);
        @signal[timeout](type=bool);
        @signal[abandoned](type=bool);
        @signal[preempted](type=bool);
        @signal[pathChanged](type=long);
        @signal[addressChanged](type=bool);
        @signal[unknownKey](type=bool);
        @signal[forgery](type=bool);
        @signal[window](type=long);
        @signal[roundTrip](type=simtime_t);
        @statistic[window](title="the congestion window, after each packet from the peer"; unit=B; record=vector?; interpolationmode=sample-hold);
        @statistic[roundTrip](title="the smoothed round trip, after each packet from the peer"; unit=s; record=vector?; interpolationmode=sample-hold);
        @statistic[unknownKeys](title="packets dropped because AUTH does not hold their key"; source=unknownKey; record=count);
        @statistic[forgeries](title="packets dropped because their AUTH or encryption is missing or wrong"; source=forgery; record=count);
        @statistic[retransmissions](title="chunks sent again"; source=retransmission; record=count,vector?; interpolationmode=none);
        @statistic[timeouts](title="retransmission timeouts"; source=timeout; record=count,vector?; interpolationmode=none);
        @statistic[abandonedMessages](title="messages given up"; source=abandoned; record=count);
        @statistic[preemptions](title="messages that a scheduler interrupted"; source=preempted; record=count);
        @statistic[currentPath](title="the path that data takes without CMT, after each change; 0 is the first primary"; source=pathChanged; record=count,last,vector?; interpolationmode=sample-hold);
        @statistic[addressChanges](title="address changes that the peer has acknowledged"; source=addressChanged; record=count);
    gates:
        inout upper;
        input socketIn @labels(SctpCommand/up);
        output socketOut @labels(SctpCommand/down);
}
