package tunnelsim.security.tls;

import tunnelsim.contract.ISecurity;

//
// Secure Socket SCTP (Seggelmann, section 5.4.4). The application's process shakes hands by TLS and encrypts each
// message, and SCTP's AUTH covers every chunk. The payload protocol identifier tells the peer whether a message is
// encrypted, so the application's own is lost, and the receiver gets 0.
//
// <b>Assumptions.</b> That section gives no formats. An encrypted message has the cipher's IV and padding, and no header
// or MAC. AUTH uses HMAC-SHA-1. The identifier is 1 for a message of `clearStreams`, and 2 for an encrypted one.
//
// <b>Deviations.</b> Those of ~KeyedSctp.
//
simple SecureSocketSctp extends KeyedSctp like ISecurity
{
    parameters:
        @class(SecureSocketSctp);
}
