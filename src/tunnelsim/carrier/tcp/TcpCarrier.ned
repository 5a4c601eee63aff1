package tunnelsim.carrier.tcp;

import inet.common.SimpleModule;
import tunnelsim.contract.ICarrier;

//
// Carries a reliable byte stream over the host's ~TunnelTcp. A connection is writable while
// its send buffer has room, and a reader that pauses closes the TCP window.
//
simple TcpCarrier extends SimpleModule like ICarrier
{
    parameters:
        @class(TcpCarrier);
        string remoteAddress = default(""); // where a client connects to: an address or a module path
        int port = default(5201); // the server's port
        int ipVersion = default(hostIpVersion()); // 4 or 6
        string congestionControl = default(""); // the controller of this carrier's connections, accepted ones too; empty is the host's `tcp.congestionControl`
        bool nagle = default(true); // false is TCP_NODELAY
        bool keepAlive = default(false); // SO_KEEPALIVE: probe a silent peer, after the host's `tcp.keepAliveTime`
        bool pollBeforeWrite = default(false); // stop at two thirds of the send buffer, as a program does that asks select() before each write
        int readSize @unit(B) = default(128KiB); // on a host with a CPU, the most that one system call reads
        displayStringTextFormat = default("port {port}");
        @display("i=block/socket");
        @signal[retransmission](type=bool);
        @signal[timeout](type=bool);
        @signal[markAnswered](type=bool);
        @signal[window](type=long);
        @signal[roundTrip](type=simtime_t);
        @statistic[window](title="the congestion window, after each packet from the peer"; unit=B; record=vector?; interpolationmode=sample-hold);
        @statistic[roundTrip](title="the smoothed round trip, after each packet from the peer"; unit=s; record=vector?; interpolationmode=sample-hold);
        @statistic[timeouts](title="retransmission timeouts"; source=timeout; record=count,vector?; interpolationmode=none);
        @statistic[markedWindows](title="windows of data for which the peer echoed an ECN mark, outside a recovery"; source=markAnswered; record=count,vector?; interpolationmode=none);
        @statistic[retransmissions](title="segments sent again"; source=retransmission; record=count,vector?; interpolationmode=none);
    gates:
        inout upper;
        input socketIn @labels(TcpCommand/up);
        output socketOut @labels(TcpCommand/down);
}
