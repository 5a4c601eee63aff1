package tunnelsim.security.tls;

import tunnelsim.contract.ISecurity;

//
// Secure SCTP (Seggelmann, section 5.4.3), in which SCTP itself authenticates and encrypts chunks. All its work is the
// kernel's, that of the handshake too.
//
//  - Level 0 is plain SCTP, with no handshake.
//  - Level 1 authenticates every chunk.
//  - Level 2 also encrypts the DATA chunks that the application flags, headers included.
//  - Level 3 encrypts every chunk, so only the ports and the verification tag remain readable.
//
// <b>Assumptions.</b> That section gives no formats, and does not describe level 1. Each packet gets the AUTH chunk of
// RFC 4895 with HMAC-SHA-1. Its encrypted chunks share one chunk, with 8 bytes of header, the cipher's IV and padding.
// The handshake is TLS's, in DATA chunks. An application flags every message except those of `clearStreams`.
//
// <b>Deviations.</b> Those of ~KeyedSctp. Both ends have the same level, and keep it. The handshake holds the kernel's
// one thread up however many cores there are, where that section expects this only with one.
//
simple SecureSctp extends KeyedSctp like ISecurity
{
    parameters:
        @class(SecureSctp);
        int level = default(3); // 0 to 3
}
