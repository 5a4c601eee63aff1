package tunnelsim.security.tls;

//
// What ~SecureSctp and ~SecureSocketSctp share. TLS's handshake runs once, on stream 0, and gives the ~SctpCarrier a
// key. From then on every chunk is authenticated, and messages keep their stream, their order and their reliability.
//
// <b>Deviations.</b> The key never changes. INIT and INIT ACK have the size that they have for AUTH of DATA alone.
// Control chunks need no key until the first packet under it has come from the peer.
//
simple KeyedSctp extends TlsBase
{
    parameters:
        suite = default("TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"); // of the handshake alone
        string cipher = default("aes-128-cbc"); // of the data, by OpenSSL's name; the same at both ends
        string clearStreams = default(""); // those whose messages this end sends unencrypted, separated by spaces
}
