package tunnelsim.security.openvpn;

import tunnelsim.contract.ISecurity;
import tunnelsim.security.tls.TlsBase;

//
// OpenVPN in user space, over UDP or TCP. A control channel with acknowledgements of its own carries a TLS
// handshake and the keys. After that each write is one packet of the data channel, which may be lost. `suite`
// and the other parameters of TLS are the control channel's.
//
// A tunnel's device keeps its MTU, whatever the path's is. `mssfix` lowers the MSS in TCP's SYNs, in both directions,
// and IP fragments any other packet that is too long.
//
// Either end can start a renegotiation, which is a full handshake for the next key. Meanwhile data passes under the old
// key. `ping` and `pingRestart` notice a peer that is gone. When a session ends, ~TunEndpoint connects again.
//
// <b>Standards.</b> None. The packets and timers are those of OpenVPN 2.6 between two peers with --tls-client and
// --tls-server: P_DATA_V2, key method 2, tls-crypt around every renegotiation, and --explicit-exit-notify over UDP.
// A TAP device has Linux's ARP, or with IPv6 its neighbour discovery.
//
// <b>Deviations.</b>
// - There is no --tls-auth, --tls-crypt-v2, --pull, --float or compression, and tls-crypt takes no CPU time.
// - A server with many clients has the timers of a peer, and not those of --server.
// - Timers are exact, where OpenVPN's are up to a second early or late.
// - When the data channel has been silent for half an hour, a renegotiation waits for its next packet. So a short load
//   with the default age of a key, and without pings or probes, gets none in the idle hours at the end of its run.
// - A server passes data as soon as its first handshake is done, and listens again at once after a restart. The real
//   one waits for up to a second each time.
// - After a failed renegotiation over UDP, the next attempt follows at once with a soft reset that a server
//   without a session accepts too. OpenVPN sends a hard reset, and may wait for up to 15 s.
// - A TAP device joins two hosts, and is no bridge. Its only frames without IP traffic ask for the peer's address or tell
//   it. They do not wait in the device's queue, and no ICMP error follows when they get no answer. Any TCP segment without
//   data confirms the peer's address. With IPv6, the reply to a check is 8 bytes too long.
// - A shaper on a TAP device does not count Ethernet's header, and a capture of the device does not show it.
//
simple OpenVpn extends TlsBase like ISecurity
{
    parameters:
        @class(OpenVpn);
        suite = default("TLS_AES_256_GCM_SHA384");
        // These patterns match the suites of TLS 1.3.
        group = default(suite =~ "TLS_{AC}*" ? "X25519" : "auto");
        certificateKey = default(suite =~ "TLS_{AC}*" ? "RSA-2048" : "auto");
        sessionTickets = default(false);
        string cipher = default("aes-256-gcm"); // of the data channel: OpenSSL's name, or "none"
        string mac = default("hmac-sha1"); // unless the cipher has its own; or "none"
        int mssfix @unit(B) = default(-1B); // the longest IP packet that a TCP segment should become; 0B is off. -1B is `fragment` if that is on. Otherwise it is 1492B if the device's MTU is 1500B, and else leaves the size to that MTU
        int fragment @unit(B) = default(0B); // --fragment, over UDP: a longer packet, without its IP and UDP headers, is cut into parts; 0B is off
        string device @enum("tun", "tap") = default("tun"); // --dev-type: "tap" carries Ethernet frames
        bool isTunnel = default(false); // each write is an IP packet; a ~Tunnel sets it
        bool tlsCrypt = default(false); // --tls-crypt: a shared key hides the control channel
        bool keepalive = default(false); // --keepalive 10 60, which sets the next two
        double ping @unit(s) = default(keepalive ? 10s : 0s); // --ping: it sends 16 bytes when it has sent nothing for this long; 0s is off
        double pingRestart @unit(s) = default(keepalive ? 60s : 0s); // --ping-restart: it ends a session or an attempt when it has heard nothing for this long; 0s is off
        double renegotiateAfter @unit(s) = default(3600s); // --reneg-sec: the age at which it renews a key; 0s is off
        int renegotiateBytes @unit(B) = default(0B); // --reneg-bytes: or when the key has protected this much in both directions; 0B is off
        int renegotiatePackets = default(0); // --reneg-pkts: or so many packets; 0 is off
        double transitionWindow @unit(s) = default(3600s); // --tran-window: how long the old key lives from the start of a renegotiation
        double initialTimeout @unit(s) = default(2s); // --tls-timeout: of a control packet. It doubles
        double handshakeWindow @unit(s) = default(60s); // --hand-window: a handshake that takes longer fails
        double pollInterval @unit(s) = default(1s); // a client looks this often whether its handshake is done, and only then passes data; 0s is at once
        @signal[sessionFailed](type=bool);
        @signal[renegotiationTime](type=simtime_t);
        @signal[keyDrop](type=bool);
        @signal[pingSent](type=bool);
        @signal[pingRestart](type=bool);
        @signal[neighbourRequest](type=bool);
        @signal[neighbourDrop](type=bool);
        @statistic[failedSessions](title="sessions that ended because a handshake timed out"; source=sessionFailed; record=count);
        @statistic[renegotiationTime](title="from the start of a renegotiation until its key is ready"; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[keyDrops](title="packets that it could not send or accept, for want of their key or as replays"; source=keyDrop; record=count);
        @statistic[pings](title="keep-alive packets sent"; source=pingSent; record=count);
        @statistic[pingRestarts](title="sessions and attempts that ended because the peer was silent"; source=pingRestart; record=count);
        @statistic[neighbourRequests](title="requests for the peer's Ethernet address"; source=neighbourRequest; record=count);
        @statistic[neighbourDrops](title="packets dropped for want of that address"; source=neighbourDrop; record=count);
}
