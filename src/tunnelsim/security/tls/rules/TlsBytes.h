#pragma once

#include "tunnelsim/protocol/Writer.h"
#include "tunnelsim/security/tls/rules/TlsEndpoint.h"

namespace tunnelsim::protocol::wire {

enum ContentType {
    CHANGE_CIPHER_SPEC = 20,
    ALERT,
    HANDSHAKE,
    APPLICATION_DATA,
    HEARTBEAT,
    WITH_CONNECTION_ID,
    ACKNOWLEDGEMENT,
    PATH_CHECK
};

constexpr int TLS_1_2 = 0x0303;
constexpr int TLS_1_3 = 0x0304;

/// Where the hellos of a protocol that borrows TLS's handshake differ from TLS's own.
struct HelloDialect {
    int version = TLS_1_2;
    /// In the ClientHello alone.
    Bytes afterSessionId;
    Bytes extensions;
    int version13 = TLS_1_3;
};

ContentType typeOf(Content content);

/// The body of an unprotected record that is no handshake message.
Bytes cleartext(Content content);

Writer handshakeHeader(Content content, size_t bodyBytes);

/// A handshake message that travels in the clear, without its header.
Bytes handshakeBody(Content message, Role sender, const HandshakeTerms& terms, const HelloDialect& dialect = {});

/// A record of the length that the model gives it, with filler for what is protected.
Bytes bytesOf(const Record& record);

} // namespace tunnelsim::protocol::wire
