package tunnelsim.carrier.dccp;

import inet.common.SimpleModule;
import tunnelsim.contract.ICarrier;

//
// Carries each message as one packet of DCCP, which has connections and congestion control and repairs no loss. A writer
// waits while `sendQueue` messages wait for the window. There is no flow control: a full receive buffer drops packets,
// which the sender takes for congestion. A close ends both directions. To ~Dtls it gives a connection for each peer.
//
// A message must fit a packet, in which 56 bytes are kept for DCCP. One that is too long for the interface stops the
// run, and one that is too long only for the path is dropped.
//
// <b>Standards.</b> RFC 4340 with CCID 2 (RFC 4341), and RFC 5238 for DTLS. Where they leave a choice, it does what
// Linux 6.12 does. The numbers have 48 bits, and ECN is off. Unused windows decay (RFC 2861). The Ack Ratio and the
// Sequence Window follow the congestion window.
//
// <b>Deviations that Linux has too.</b> No timer sends an acknowledgement that the Ack Ratio holds back. Lost
// acknowledgements do not raise that ratio. The Ack Vector of a Sync counts from that packet's acknowledgement number.
//
// <b>Deviations from Linux.</b> As in the RFC, the client repeats the handshake's Ack and the server does not repeat its
// Response, and a Close is answered before the reader has come to it. A close first sends the messages that wait, which
// Linux would drop. Each end's features are fixed to Linux's defaults, so there is no CCID 3, service code or partial
// checksum. There is no TIMEWAIT. Of ICMP's errors only "too big" counts, so a client times out on a host where no carrier
// uses DCCP.
//
// <b>Deviations from RFC 5238.</b> ~Dtls starts its handshake's timer when it writes a flight, even if that still waits
// for the connection or the window. The MTUs that it takes and reports are 48 bytes below the real ones.
//
simple DccpCarrier extends SimpleModule like ICarrier
{
    parameters:
        @class(DccpCarrier);
        string remoteAddress = default(""); // where a client connects to: an address or a module path
        int port = default(5201); // the server's port
        int ipVersion = default(hostIpVersion()); // 4 or 6
        int sendQueue = default(5); // messages that may wait for the window; Linux's tx_qlen
        int sendBuffer @unit(B) = default(208KiB); // for those and the packets in the host's own queue; a full packet takes 4352B
        int receiveBuffer @unit(B) = default(208KiB); // what is kept for a reader that pauses or is busy; a full packet takes 2304B
        double timeoutMargin @unit(s) = default(0s); // the least that a timeout adds to the round trip; Linux's TCP has 200ms
        displayStringTextFormat = default("port {port}");
        @display("i=block/socket");
        @signal[loss](type=bool);
        @signal[timeout](type=bool);
        @signal[sync](type=bool);
        @signal[overflow](type=bool);
        @signal[tooLong](type=bool);
        @signal[window](type=long);
        @signal[roundTrip](type=simtime_t);
        @statistic[window](title="the congestion window in full packets' bytes, after each packet from the peer"; unit=B; record=vector?; interpolationmode=sample-hold);
        @statistic[roundTrip](title="the smoothed round trip, after each packet from the peer"; unit=s; record=vector?; interpolationmode=sample-hold);
        @statistic[losses](title="packets that an Ack Vector showed to be lost"; source=loss; record=count,vector?; interpolationmode=none);
        @statistic[timeouts](title="timeouts with data in flight"; source=timeout; record=count,vector?; interpolationmode=none);
        @statistic[syncs](title="Sync packets sent"; source=sync; record=count);
        @statistic[overflows](title="packets dropped by a full receive buffer"; source=overflow; record=count);
        @statistic[tooLong](title="messages dropped because they exceed the path's MTU"; record=count);
    gates:
        inout upper;
        input socketIn;
        output socketOut;
}
