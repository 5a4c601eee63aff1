#include "tunnelsim/security/tls/rules/TlsBytes.h"

#include "tunnelsim/security/tls/rules/RecordSize.h"

namespace tunnelsim::protocol::wire {

ContentType typeOf(Content content)
{
    switch (content) {
    case Content::ChangeCipherSpec: return CHANGE_CIPHER_SPEC;
    case Content::CloseNotify:
    case Content::FatalAlert: return ALERT;
    case Content::HeartbeatRequest:
    case Content::HeartbeatResponse: return HEARTBEAT;
    case Content::Ack: return ACKNOWLEDGEMENT;
    case Content::PathChallenge:
    case Content::PathResponse: return PATH_CHECK;
    case Content::ApplicationData: return APPLICATION_DATA;
    default: return HANDSHAKE;
    }
}

Bytes cleartext(Content content)
{
    constexpr uint8_t HANDSHAKE_FAILURE = 40;
    switch (content) {
    case Content::ChangeCipherSpec: return {1};
    case Content::CloseNotify: return {1, 0};
    case Content::FatalAlert: return {2, HANDSHAKE_FAILURE};
    default: return {};
    }
}

Writer handshakeHeader(Content content, size_t bodyBytes)
{
    const Content type = content == Content::HelloRetryRequest ? Content::ServerHello : content;
    return Writer().number(1, static_cast<int>(type)).number(3, bodyBytes);
}

Bytes bytesOf(const Record& record)
{
    const bool hidesType = record.isProtected && record.terms && record.terms->suite->isTls13();
    Bytes plaintext;
    if (!record.isProtected && typeOf(record.content) == HANDSHAKE) {
        const Bytes body = handshakeBody(record.content, record.sender, *record.terms);
        plaintext = handshakeHeader(record.content, body.size()).add(body);
    }
    else if (!record.isProtected)
        plaintext = cleartext(record.content);
    return Writer()
        .number(1, hidesType ? APPLICATION_DATA : typeOf(record.content))
        .number(2, TLS_1_2)
        .counted(2, part(plaintext, record.offset, record.wireBytes - TLS_HEADER_BYTES));
}

} // namespace tunnelsim::protocol::wire
