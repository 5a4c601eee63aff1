package tunnelsim.security.tls;

import inet.common.SimpleModule;

//
// Sees the packets that reach a node over its links, and opens them layer by layer. It can read a record of TLS or vtTLS
// while each of its suites has a broken mechanism, and payload only if it can read every record around it. A
// suite without a cipher hides nothing. What the other layers encrypt is not counted at all, and what is
// retransmitted counts again.
//
// Each entry of the schedule is {at: 10s, breaks: "AES", patchedAfter: 20s}, or never patched without the last. The
// mechanisms are RSA, DH, ECDH, ML-KEM, DSA, ECDSA, ML-DSA; AES, ARIA, CAMELLIA, CHACHA20, SEED, 3DES; CBC, CCM, GCM,
// POLY1305; and for suites with an HMAC MD5, SHA1, SHA256, SHA384. A hybrid key exchange falls only with both of its parts.
//
// <b>Deviations.</b> As in the papers, any broken mechanism fells its suite, even a signature or MAC. A patch
// works at once, and what was recorded earlier is not read later.
//
simple Eavesdropper extends SimpleModule
{
    parameters:
        @class(Eavesdropper);
        string ipv4Module; // the path of the Ipv4 module whose packets it sees
        object schedule = default([]);
        string startAfter = default(""); // the schedule counts from when this module is ready; empty is the start of the run
        displayStringTextFormat = default("read {bytesRead} of {bytesSeen} B");
        @display("i=misc/person3");
        @signal[seen](type=long);
        @signal[exposed](type=long);
        @signal[diversity](type=double);
        @statistic[bytesSeen](title="payload that passed"; source=seen; unit=B; record=sum);
        @statistic[bytesExposed](title="payload that it could read"; source=exposed; unit=B; record=sum,vector?; interpolationmode=none);
        @statistic[diversity](title="the score of the suites around the last payload"; record=last);
}
