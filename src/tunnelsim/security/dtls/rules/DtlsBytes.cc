#include "tunnelsim/security/dtls/rules/DtlsBytes.h"

#include "tunnelsim/security/dtls/rules/Flight.h"
#include "tunnelsim/security/tls/rules/TlsBytes.h"

namespace tunnelsim::protocol::wire {

namespace {
constexpr int DTLS_1_2 = 0xfefd;
constexpr int DTLS_1_3 = 0xfefc;
/// A HelloVerifyRequest has it whatever follows (RFC 6347, section 4.2.1).
constexpr int DTLS_1_0 = 0xfeff;

Bytes cookie(const dtls::HandshakeFields& fields)
{
    return fields.cookie ? Writer().number(8, *fields.cookie).fill(dtls::cookieBytes(fields) - 8) : Writer();
}

Bytes identifier(uint32_t value, int bytes)
{
    return Writer().number(std::min(bytes, 4), value).fill(bytes - 4);
}

Bytes extensions(Content message, const dtls::HandshakeFields& fields)
{
    constexpr int HEARTBEAT_MODE = 15;
    constexpr int COOKIE = 44;
    constexpr int CONNECTION_ID = 54;
    constexpr int RETURN_ROUTABILITY = 61;
    constexpr int MOBILITY = 0xff4d; // The dissertation's has no number, so this is one for private use.
    const bool is13 = fields.terms.suite->isTls13();
    Writer list;
    if (is13 && fields.cookie && message != Content::ServerHello)
        list.number(2, COOKIE).counted(2, Writer().counted(2, cookie(fields)));
    if (message == Content::HelloRetryRequest)
        return list;
    if (fields.heartbeat != dtls::HeartbeatMode::Off && (!is13 || message == Content::ClientHello))
        list.number(2, HEARTBEAT_MODE)
            .counted(2, Writer().number(1, fields.heartbeat == dtls::HeartbeatMode::Allowed ? 1 : 2));
    if (fields.connectionId && fields.connectionIdBytes > 0)
        list.number(2, CONNECTION_ID)
            .counted(2, Writer().counted(1, identifier(*fields.connectionId, fields.connectionIdBytes)));
    else if (fields.connectionId)
        list.number(2, MOBILITY).counted(2, identifier(*fields.connectionId, dtls::CONNECTION_ID_BYTES));
    if (fields.checksPaths)
        list.number(2, RETURN_ROUTABILITY).counted(2, {});
    return list;
}

Bytes cleartextOf(const dtls::Record& record)
{
    if (record.content == Content::Ack) {
        Writer numbers;
        for (const auto& [epoch, sequenceNumber] : record.acknowledged)
            numbers.number(8, epoch).number(8, sequenceNumber);
        return Writer().counted(2, numbers);
    }
    if (typeOf(record.content) != HANDSHAKE)
        return cleartext(record.content);
    Writer plaintext;
    record.forEachFragment([&](const dtls::Fragment& fragment) {
        const Bytes body = handshakeBody(fragment.content, fragment.fields->sender, *fragment.fields);
        plaintext.add(handshakeHeader(fragment.content, fragment.messageBytes))
            .number(2, fragment.messageSequence)
            .number(3, fragment.offset)
            .counted(3, part(body, fragment.offset, fragment.bytes));
    });
    return plaintext;
}
} // namespace

Bytes handshakeBody(Content message, Role sender, const dtls::HandshakeFields& fields)
{
    if (message == Content::HelloVerifyRequest)
        return Writer().number(2, DTLS_1_0).counted(1, cookie(fields));
    const Bytes oldCookie = Writer().counted(1, fields.terms.suite->isTls13() ? Bytes() : cookie(fields));
    return handshakeBody(message, sender, fields.terms, {DTLS_1_2, oldCookie, extensions(message, fields), DTLS_1_3});
}

Bytes bytesOf(const dtls::Record& record)
{
    using Kind = dtls::HeaderFormat::Kind;
    const dtls::HeaderFormat& format = record.header;
    const Bytes id = identifier(record.connectionId.value_or(0), format.identifierBytes);
    const Bytes body = part(record.epoch == 0 ? cleartextOf(record) : Bytes(), 0, record.wireBytes - format.bytes());
    if (format.kind == Kind::Unified) { // Its sequence number is encrypted.
        const int flags = 0x20 | (id.empty() ? 0 : 0x10) | (format.numberBytes == 2 ? 0x08 : 0) | record.epoch % 4;
        return Writer().number(1, flags).add(id).fill(format.numberBytes).add(body);
    }
    return Writer()
        .number(1, format.kind == Kind::WithConnectionId ? WITH_CONNECTION_ID : typeOf(record.content))
        .number(2, DTLS_1_2)
        .number(2, record.epoch)
        .number(6, record.sequenceNumber)
        .add(id)
        .counted(2, body);
}

} // namespace tunnelsim::protocol::wire
