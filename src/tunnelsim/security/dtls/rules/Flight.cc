#include "tunnelsim/security/dtls/rules/Flight.h"

#include <algorithm>

namespace tunnelsim::protocol::dtls {

int cookieBytes(const HandshakeFields& fields)
{
    const CipherSuite *suite = fields.terms.suite;
    return !fields.cookie ? 0 : suite != nullptr && suite->isTls13() ? suite->hashBytes + 32 : COOKIE_BYTES;
}

int bodyBytes(Content content, Role sender, const HandshakeFields& fields)
{
    constexpr int TLS_MESSAGE_HEADER = 4;
    constexpr int EXTENSION_HEADER = 4;
    switch (content) {
    case Content::HelloRequest: return 0;
    case Content::HelloVerifyRequest: return 2 + 1 + cookieBytes(fields);
    case Content::ChangeCipherSpec: return 1;
    default: break;
    }
    const bool is13 = fields.terms.suite->isTls13();
    const int cookie = is13 && fields.cookie ? EXTENSION_HEADER + 2 + cookieBytes(fields) : cookieBytes(fields);
    const int heartbeat = fields.heartbeat != HeartbeatMode::Off ? EXTENSION_HEADER + 1 : 0;
    const int identifier = fields.connectionIdBytes > 0 ? 1 + fields.connectionIdBytes : CONNECTION_ID_BYTES;
    const int moving =
        (fields.connectionId ? EXTENSION_HEADER + identifier : 0) + (fields.checksPaths ? EXTENSION_HEADER : 0);
    const int bytes = messageBytes(content, sender, fields.terms) - TLS_MESSAGE_HEADER;
    switch (content) {
    case Content::ClientHello: return bytes + 1 + cookie + heartbeat + moving;
    case Content::HelloRetryRequest: return bytes + cookie;
    case Content::ServerHello: return bytes + moving + (is13 ? 0 : heartbeat);
    case Content::EncryptedExtensions: return bytes + heartbeat;
    default: return bytes;
    }
}

std::vector<Datagram> packFlight(const std::vector<Message>& flight, int datagramBytes, RecordLayer& records)
{
    std::vector<Datagram> datagrams(1);
    for (const Message& message : flight) {
        const int header = message.content == Content::ChangeCipherSpec ? 0 : FRAGMENT_HEADER_BYTES;
        const auto room = [&] {
            return records.plaintextThatFits(datagramBytes - datagrams.back().bytes(), message.epoch) - header;
        };
        int offset = 0;
        do {
            if (room() < 1 && !datagrams.back().records.empty())
                datagrams.emplace_back();
            const int bytes = std::min(message.bytes - offset, std::max(room(), 1));
            Record record = records.protect(message.content, header + bytes, message.epoch);
            record.fragment = {message.messageSequence, message.bytes, offset, bytes, message.fields, message.content};
            datagrams.back().records.push_back(std::move(record));
            offset += bytes;
        } while (offset < message.bytes);
    }
    return datagrams;
}

void Reassembly::add(const Fragment& fragment)
{
    Partial& partial = messages.try_emplace(fragment.content, Partial{fragment, {}}).first->second;
    if (fragment.messageSequence > partial.first.messageSequence)
        partial = {fragment, {}};
    if (fragment.messageSequence == partial.first.messageSequence && fragment.bytes > 0)
        partial.received.insert({fragment.offset, fragment.offset + fragment.bytes});
}

std::shared_ptr<const HandshakeFields> Reassembly::complete(Content content) const
{
    const auto found = messages.find(content);
    if (found == messages.end())
        return nullptr;
    const auto& [first, received] = found->second;
    return received.rangeAt(0).value_or(Range{}).end == first.messageBytes ? first.fields : nullptr;
}

} // namespace tunnelsim::protocol::dtls
