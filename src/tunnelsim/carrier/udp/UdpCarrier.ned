package tunnelsim.carrier.udp;

import inet.common.SimpleModule;
import tunnelsim.contract.ICarrier;

//
// Carries each message as one datagram of the host's UDP. A server has a connection for each
// address and port that it hears from. Closing it tells the peer nothing. To ~Dtls, ~WireGuard and ~Quic it gives
// bare sockets instead, with ICMP errors and changes of route.
//
// As on Linux, a writer waits while its datagrams in the host's own interface queue fill `sendBuffer`. Both buffers
// count memory: 832B for a short datagram and 2304B for a full one. ~TunnelIpv4 decides about don't-fragment.
//
simple UdpCarrier extends SimpleModule like ICarrier
{
    parameters:
        @class(UdpCarrier);
        string remoteAddress = default(""); // where a client sends to: an address or a module path
        int port = default(5201); // the server's port
        int ipVersion = default(hostIpVersion()); // 4 or 6
        int sendBuffer @unit(B) = default(208KiB); // of each socket; a waiting writer goes on when half of it is free
        bool pollBeforeWrite = default(false); // stop at half of the send buffer, as a program does that asks select() before each write
        int receiveBuffer @unit(B) = default(208KiB); // what is kept for a reader that pauses or is busy, for each connection
        displayStringTextFormat = default("port {port}");
        @display("i=block/socket");
        @signal[overflow](type=bool);
        @statistic[overflows](title="datagrams dropped by a full receive buffer"; source=overflow; record=count);
    gates:
        inout upper;
        input socketIn @labels(UdpControlInfo/up);
        output socketOut @labels(UdpControlInfo/down);
}
