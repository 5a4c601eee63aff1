package tunnelsim.security.tls;

import inet.common.SimpleModule;

//
// The parameters and statistics of TLS's handshake, for each layer that has it.
//
simple TlsBase extends SimpleModule
{
    parameters:
        string suite; // IANA or OpenSSL name, in any letter case. In "suite/group/key", the two after it take the place of `group` and `certificateKey`
        string certificateKey = default("auto"); // "P-256", "RSA-2048", "DSA-2048", "ML-DSA-65" and other sizes; "auto" follows the suite
        string certificateChain = default(""); // the keys of its issuers, separated by spaces, up to the root, which is not sent; empty is self-signed
        int certificateSize @unit(B) = default(-1B); // of the end's own certificate, in DER; -1B is a minimal one for the key
        string group = default("auto"); // "P-256", "X25519", "ffdhe2048", "MLKEM768", "X25519MLKEM768" and other sizes; "auto" follows the suite. Of several, a client sends a share for the first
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
        @statistic[handshakeTime](title="from the first hello to the last Finished"; unit=s; record=count,mean,vector?; interpolationmode=none);
        @statistic[resumedHandshakes](title="resumed handshakes"; source=handshakeResumed; record=sum);
        @statistic[handshakeBytesSent](title="handshake and alert records sent"; unit=B; record=sum,vector?; interpolationmode=none);
        @statistic[dataBytesSent](title="application data records sent"; unit=B; record=count,sum,vector?; interpolationmode=none);
    gates:
        inout upper;
        inout lower;
}
