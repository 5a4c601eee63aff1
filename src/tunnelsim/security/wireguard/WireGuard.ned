package tunnelsim.security.wireguard;

import inet.common.SimpleModule;
import tunnelsim.contract.ISecurity;

//
// WireGuard as Linux's kernel has it, over a ~UdpCarrier. Each write is one datagram, which may be lost. Its algorithms
// are fixed: X25519 and ChaCha20-Poly1305. A tunnel's device gets wg-quick's MTU, which is 80 bytes below the route's.
//
// The ends renew their keys every two minutes while data passes, and shake hands again when sent data has had no answer
// for 15 s. Each sends to wherever the other's last valid message came from. Nothing closes a tunnel that has been up.
//
// It makes no system calls and has no send buffer. A packet counts for its socket until it leaves the host, so TCP does
// not fill the host's queue. Its datagrams never have don't-fragment.
//
// <b>Standards.</b> Donenfeld, "WireGuard: Next Generation Kernel Network Tunnel", with the timers of Linux 6.12.
//
// <b>Deviations.</b> A client shakes hands when it starts, and not at its first packet. The tunnel is up from then on.
// A server learns its client's address only from the client. With a ~Cpu each tunnel is one kernel thread, where Linux
// encrypts on all cores, and the handshake's hashes cost nothing. Handshakes have no limit of rate for each address,
// and a timestamp is exact. A packet that waits for keys still counts for its socket. There are no pre-shared keys,
// which change no length.
//
simple WireGuard extends SimpleModule like ISecurity
{
    parameters:
        @class(WireGuard);
        double persistentKeepalive @unit(s) = default(inf s); // send a keep-alive after this much silence, such as 25s behind a NAT
        int loadThreshold = default(512); // with so many handshake messages waiting for the CPU, a host demands cookies; 0 is always
        int receiveBuffer @unit(B) = default(208KiB); // what a reader that pauses keeps
        displayStringTextFormat = default("{status}");
        @display("i=block/encap");
        @signal[handshakeTime](type=simtime_t);
        @signal[handshakeBytesSent](type=long);
        @signal[dataBytesSent](type=long);
        @signal[keepAliveBytesSent](type=long);
        @signal[handshakeRetried](type=bool);
        @signal[sessionFailed](type=bool);
        @signal[cookieSent](type=bool);
        @signal[roamed](type=bool);
        @signal[stagedDrop](type=bool);
        @signal[overflow](type=bool);
        @statistic[handshakeTime](title="from the first initiation until this end may send"; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[handshakeBytesSent](title="initiations, responses and cookie replies sent"; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[dataBytesSent](title="messages sent with a packet"; unit=B; record=count,sum,max,vector?; interpolationmode=none);
        @statistic[keepAliveBytesSent](title="keep-alives sent"; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[retriedHandshakes](title="initiations sent again"; source=handshakeRetried; record=count);
        @statistic[failedSessions](title="handshakes that were given up"; source=sessionFailed; record=count);
        @statistic[cookiesSent](title="cookie replies"; source=cookieSent; record=count);
        @statistic[moves](title="changes of the peer's address"; source=roamed; record=count);
        @statistic[stagedDrops](title="packets dropped while they waited for keys"; source=stagedDrop; record=count);
        @statistic[overflows](title="messages dropped by a full receive buffer"; source=overflow; record=count);
    gates:
        inout upper;
        inout lower;
}
