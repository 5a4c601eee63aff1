package tunnelsim.security.tls;

import tunnelsim.contract.ISecurity;

//
// TLS over a reliable, ordered transport. Each write of up to 2^14 bytes becomes one record
// and arrives as one message; longer writes are split. Nothing is encrypted, but every
// message has its real length and its real place in the exchange.
//
// <b>Standards.</b> TLS 1.2 (RFC 5246) with tickets (RFC 5077) and encrypt-then-MAC (RFC 7366),
// and TLS 1.3 (RFC 8446). The suite decides the version. Hellos and tickets are sized as
// OpenSSL 3.0's, or as 3.5's where ML-KEM (FIPS 203) or ML-DSA (FIPS 204) is in use. A server that lacks the group of
// the client's share asks for another with a HelloRetryRequest.
//
// <b>Deviations.</b> Each side has one suite; if the suites differ, or no group is shared, the run stops with an
// error. A client sends one share. There is no renegotiation, key update, early data, compression of certificates or
// resumption by session ID.
//
simple Tls extends TlsBase like ISecurity
{
    parameters:
        @class(Tls);
        suite = default("TLS_AES_256_GCM_SHA384");
        bool readsAhead = default(true); // on a host with a CPU, a read takes up to the carrier's `readSize`. False, as in a ~Tunnel, is one read for each record, or for each segment's part of it
}
