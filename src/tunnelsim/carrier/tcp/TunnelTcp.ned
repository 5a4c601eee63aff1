package tunnelsim.carrier.tcp;

import inet.transportlayer.contract.ITcp;
import inet.transportlayer.tcp.Tcp;

//
// INET's TCP with a sender that holds up inside a tunnel. INET keeps the state machine,
// the handshake and the checks on arriving segments. Sending, loss recovery and the
// timing of ACKs come from carrier/tcp/rules, and the window from a controller in congestion/.
// INET's own applications run on it unchanged.
//
// `profile` sets the defaults of the parameters below; each can be changed on its own.
//
// <b>Standards.</b> CUBIC (RFC 9438), Reno (RFC 5681), Linux's first BBR, SACK and D-SACK (RFC 2018, 2883),
// timestamps and window scaling (RFC 7323), window validation (RFC 2861), path MTU discovery (RFC 1191),
// keep-alive (RFC 1122), ECN (RFC 3168).
// `linux` adds RACK-TLP (RFC 8985), PRR (RFC 6937) and undo (RFC 3522, 3708, 5682).
// `classic` recovers by RFC 6675 with the timer of RFC 6298.
//
// <b>Deviations.</b> The window counts segments, as on Linux.
// The FIN is always a segment of its own.
// There is no urgent data, a link gets no bursts, and Reno and CUBIC do not pace.
//
// These parameters of INET's ~Tcp must keep their defaults: tcpAlgorithmClass,
// limitedTransmitEnabled, increasedIWEnabled, dupthresh, initialSsthresh.
//
simple TunnelTcp extends Tcp like ITcp
{
    parameters:
        @class(TunnelTcp);
        string profile @enum("linux", "classic") = default("linux");

        string congestionControl = default(profile == "linux" ? "cubic" : "reno"); // "cubic", "reno", "bbr", or a name that a loaded library registers; a ~TcpCarrier can choose its own
        bool ecn = default(ecnWillingness); // ask for ECN when connecting, as Linux's tcp_ecn = 1; a host always agrees when it is asked

        double initialRto @unit(s) = default(1s); // before the first round trip is measured, and for the SYN
        double minRto @unit(s) = default(profile == "linux" ? 200ms : 1s);
        double maxRto @unit(s) = default(120s);
        string rtoFormula @enum("rfc6298", "linux") = default(profile == "linux" ? "linux" : "rfc6298"); // max(minRto, srtt + 4 rttvar), or srtt + max(minRto, 4 rttvar)
        string backoff @enum("rfc", "freebsd") = default("rfc"); // double the timeout, or wait minRto + max(30ms, srtt + 4 rttvar) * 2^n
        int maxRetransmissions = default(profile == "linux" ? 15 : 12); // of one segment; see retryRule
        string retryRule @enum("linux", "count") = default(profile == "linux" ? "linux" : "count"); // give up after the time that so many retransmissions take from 200ms on, and repeat a SYN as Linux does; or count them, and end a handshake after 75s
        double timerTick @unit(s) = default(profile == "linux" ? 4ms : 0s); // Linux's 1/HZ: timers fire late by up to a tick, long ones by up to an eighth; 0s is exact

        double keepAliveTime @unit(s) = default(7200s); // the silence after which a ~TcpCarrier with `keepAlive` probes its peer
        double keepAliveInterval @unit(s) = default(75s); // between probes
        int keepAliveProbes = default(9); // so many without an answer end the connection

        string lossDetection @enum("rack", "dupthresh") = default(profile == "linux" ? "rack" : "dupthresh"); // by time, or by three later segments
        bool tailLossProbe = default(profile == "linux"); // probe after two silent round trips
        bool undo = default(profile == "linux"); // restore the window after a needless retransmission
        string rateReduction @enum("proportional", "immediate") = default(profile == "linux" ? "proportional" : "immediate"); // how fast recovery halves the window
        int initialWindow = default(profile == "linux" ? 10 : 3); // segments
        bool segmentationOffload = default(profile == "linux"); // hand a TUN or WireGuard device bursts of two or more segments, as Linux does; a link always gets single ones

        string nagleRule @enum("minshall", "rfc896") = default(profile == "linux" ? "minshall" : "rfc896"); // a short segment waits for the ACK of the last short one, or of everything
        double ackDelay @unit(s) = default(profile == "linux" ? 40ms : 200ms); // 0s acknowledges every segment
        bool adaptiveAcks = default(profile == "linux"); // Linux's quick ACKs, SACK compression, and ACKs that wait for a busy reader

        int minSendBuffer @unit(B) = default(45KiB); // the buffer follows the congestion window between these limits
        int maxSendBuffer @unit(B) = default(4MiB);
        string sendBufferAccounting @enum("memory", "payload") = default("memory"); // as Linux, which counts its bookkeeping and wakes a writer when a third is free; or as BSD
        int segmentHeadroom @unit(B) = default(576B); // what the send buffer's budget adds to a segment before rounding up to a power of two. A distribution's kernel has 640B, which nearly doubles the buffer
        int initialReceiveBuffer @unit(B) = default(profile == "linux" ? 80KiB : 65535B); // it grows with the rate of reading, up to advertisedWindow. Linux's 128KiB hold five eighths as much data
        int maxReceiveBuffer @unit(B) = default(profile == "linux" ? 3840KiB : 6MiB); // the default of advertisedWindow, as far as the window's scaling reaches. Linux's 6MiB hold five eighths as much data
        bool receiveWindowRamp = default(profile == "linux"); // offer a larger buffer only bit by bit: two segments more for each that arrives
        bool interfaceBackPressure = default(true); // keep only a few segments in the host's own interface queue
        bool pathMtuDiscovery = default(true); // set don't-fragment, and obey "fragmentation needed"

        mss = default(65495); // an upper limit: a connection takes its size from its interface's MTU
        advertisedWindow = default(min(int(maxReceiveBuffer / 1B), 65535 << (!windowScalingSupport ? 0 : windowScalingFactor < 0 ? 14 : windowScalingFactor))); // bytes
        delayedAcksEnabled = default(true);
        sackSupport = default(true);
        timestampSupport = default(true);
        windowScalingSupport = default(true);
        msl = default(30s);
}
