package tunnelsim.security.quic;

import tunnelsim.contract.ISecurity;
import tunnelsim.security.tls.TlsBase;

//
// QUIC over a ~UdpCarrier, with the defaults of quic-go 0.65. As a tunnel's layer it is MASQUE's CONNECT-IP, as
// connect-ip-go has it: each IP packet is one datagram, which congestion control may hold back but which is never sent
// again. Otherwise it has reliable streams, which ~QuicCarrier offers to the layers above.
//
// A tunnel is up after two round trips, one for the handshake and one for the request. Its device's MTU is 39 bytes below
// QUIC's packet size, and follows the search for the path's MTU. That search advances only while packets pass. A
// client that gets a new address starts again with its first window and packet size, and its server follows
// after one round trip. The socket has quic-go's buffers of 14 MiB, whatever the carrier's parameters say.
//
// <b>Standards.</b> RFC 9000, 9001 and 9002; datagrams (RFC 9221) and CONNECT-IP (RFC 9484). Like quic-go, it guesses
// 100 ms for the first round trip, starts with 32 packets, and lowers its window to 70% for a loss but not at all for
// persistent congestion. The other controllers start with 10 packets, and are paced in the same way.
//
// <b>Deviations.</b> Those of ~Tls. There is no Retry, 0-RTT, version negotiation, stateless reset or key update, and a
// connection ID never changes. A server stops short of its amplification limit, where quic-go exceeds it by up to a packet.
// ECN is not validated, and a tunnel does not copy it between the inner and the outer packet. The thresholds for a loss
// do not adapt to reordering. Packet numbers always have two bytes. Each direction has streams of its own, which need no
// opening and end together, and a write reaches the layer above whole. A tunnel's addresses and routes are configured, so
// each end only advertises all routes in one capsule. It leaves the TTL alone. A packet that is too long for
// the path is dropped without an ICMP error.
// A capture shows the headers only, because Initial packets are not really encrypted.
//
simple Quic extends TlsBase like ISecurity
{
    parameters:
        @class(Quic);
        suite = default("TLS_AES_128_GCM_SHA256");
        group = default("X25519MLKEM768");
        mutualAuthentication = default(false);
        bool isTunnel = default(false); // each write is an IP packet for a datagram; a ~Tunnel sets it
        string congestionControl = default(""); // "reno", "cubic", "bbr" or one of your own; empty is quic-go's Reno
        int initialPacketSize @unit(B) = default(isTunnel ? 1350B : 1280B); // UDP's payload, from 1200B. It is less if the host's own interface needs that. A path that cannot carry it never connects
        bool pathMtuDiscovery = default(true); // up to 1452B
        bool ecn = default(true);
        double maxIdleTimeout @unit(s) = default(30s); // the connection ends after this much silence from the peer. The shorter of the two ends' counts
        double handshakeTimeout @unit(s) = default(5s); // the same during the handshake, which may take twice as long in all
        double keepAlivePeriod @unit(s) = default(10s); // send a PING after this much silence; inf is never

        // Without isTunnel only.
        int streams = default(16);
        string scheduler = default("round_robin"); // any of ~SctpCarrier's. It chooses anew for each frame
        int maxWindow @unit(B) = default(15MiB); // the most that the receive window grows to from 768KiB. A stream's grows from 512KiB to 6MiB

        @signal[controlBytesSent](type=long);
        @signal[retransmission](type=bool);
        @signal[timeout](type=bool);
        @signal[marked](type=bool);
        @signal[window](type=long);
        @signal[roundTrip](type=simtime_t);
        @signal[amplificationLimit](type=bool);
        @signal[pathMtu](type=long);
        @signal[verifyTime](type=simtime_t);
        @signal[sessionFailed](type=bool);
        @signal[tooLarge](type=bool);
        @signal[overflow](type=bool);
        @statistic[controlBytesSent](title="packets sent after the handshake without data"; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[retransmissions](title="packets whose frames were sent again"; source=retransmission; record=count,vector?; interpolationmode=none);
        @statistic[timeouts](title="probe timeouts"; source=timeout; record=count,vector?; interpolationmode=none);
        @statistic[marks](title="acknowledgements that reported a new ECN mark"; source=marked; record=count);
        @statistic[window](title="the congestion window, after each datagram from the peer"; unit=B; record=vector?; interpolationmode=sample-hold);
        @statistic[roundTrip](title="the smoothed round trip, after each datagram from the peer"; unit=s; record=vector?; interpolationmode=sample-hold);
        @statistic[amplificationLimits](title="handshakes in which a server had to wait for its client's address to be validated"; source=amplificationLimit; record=count);
        @statistic[pathMtu](title="each larger IP packet that a probe has shown to pass"; unit=B; record=count,last,vector?; interpolationmode=sample-hold);
        @statistic[verifyTime](title="from a packet with a new source to the use of that address"; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[failedSessions](title="connections that timed out or were ended by an error"; source=sessionFailed; record=count);
        @statistic[tooLargeDrops](title="a tunnel's packets dropped because they did not fit a datagram"; source=tooLarge; record=count);
        @statistic[overflows](title="a tunnel's packets dropped because the reader had paused"; source=overflow; record=count);
}
