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
// <b>Standards.</b> None. The packets are those of OpenVPN 2.6 between two peers with --tls-client and
// --tls-server: P_DATA_V2, key method 2, and --explicit-exit-notify over UDP.
//
// <b>Deviations.</b> There is no --tls-auth, --tls-crypt, --pull, --fragment, compression, keep-alive or
// renegotiation.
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
        int mssfix @unit(B) = default(-1B); // the longest IP packet that a TCP segment should become; 0B is off. -1B is 1492B if the device's MTU is 1500B, and else leaves the size to that MTU
        double initialTimeout @unit(s) = default(2s); // of a control packet. It doubles
        double handshakeWindow @unit(s) = default(60s); // a handshake that takes longer fails
        double pollInterval @unit(s) = default(1s); // a client looks this often whether its handshake is done, and only then passes data; 0s is at once
        @signal[sessionFailed](type=bool);
        @statistic[failedSessions](title="handshakes that timed out"; source=sessionFailed; record=count);
}
