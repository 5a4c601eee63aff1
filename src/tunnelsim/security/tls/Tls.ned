package tunnelsim.security.tls;

import inet.common.SimpleModule;
import tunnelsim.contract.ISecurity;

//
// TLS over a reliable, ordered transport. Each write of up to 2^14 bytes becomes one record
// and arrives as one message; longer writes are split. Nothing is encrypted, but every
// message has its real length and its real place in the exchange.
//
// <b>Standards.</b> TLS 1.2 (RFC 5246) with tickets (RFC 5077) and encrypt-then-MAC (RFC 7366),
// and TLS 1.3 (RFC 8446). The suite decides the version. Hellos and tickets are sized as
// OpenSSL 3.0's.
//
// <b>Deviations.</b> Each side has one suite and one group; if they differ the run stops
// with an error. A certificate has no chain, so give the chain's total as its size. There is no
// renegotiation, key update, HelloRetryRequest, early data or resumption by session ID.
//
simple Tls extends SimpleModule like ISecurity
{
    parameters:
        @class(Tls);
        string suite = default("TLS_AES_256_GCM_SHA384"); // IANA or OpenSSL name, in any letter case
        string certificateKey = default("auto"); // "P-256", "RSA-2048", "DSA-2048" and other sizes; "auto" follows the suite
        int certificateSize @unit(B) = default(-1B); // in DER; -1B is a minimal self-signed certificate for the key
        string group = default("auto"); // "P-256", "X25519", "ffdhe2048" and other sizes; "auto" follows the suite
        bool mutualAuthentication = default(true); // a server asks for the client's certificate
        bool encryptThenMac = default(true); // for CBC suites, if both sides want it
        bool sessionTickets = default(true); // if both sides want them
        string resumption @enum("off", "cached", "always") = default("off"); // a client offers no ticket, that of its last connection, or one from before the run
        displayStringTextFormat = default("{status}");
        @display("i=block/encap");
        @signal[handshakeTime](type=simtime_t);
        @signal[handshakeResumed](type=bool);
        @signal[handshakeBytesSent](type=long);
        @signal[dataBytesSent](type=long);
        @statistic[handshakeTime](title="from the carrier's opening to the last Finished"; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[resumedHandshakes](title="resumed handshakes"; source=handshakeResumed; record=sum);
        @statistic[handshakeBytesSent](title="handshake and alert records sent"; unit=B; record=sum,vector?; interpolationmode=none);
        @statistic[dataBytesSent](title="application data records sent"; unit=B; record=count,sum,vector?; interpolationmode=none);
    gates:
        inout upper;
        inout lower;
}
