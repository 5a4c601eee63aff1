#include "tunnelsim/security/quic/rules/QuicHandshake.h"

namespace tunnelsim::protocol::quic {

namespace {
// What Go 1.26 and quic-go send beyond the lean messages: transport parameters, the name of the protocol above, and in
// the hello a share of X25519 and further algorithms.
int furtherBytes(Content message)
{
    return message == Content::ClientHello ? 195 : message == Content::EncryptedExtensions ? 119 : 0;
}
} // namespace

Handshake::Handshake(Role role, const TlsSettings& settings, int ticketBytes, TransportParameters own)
    : endpoint(role, settings, ticketBytes), own(own)
{
    sendOwnMessages();
}

void Handshake::receive(Time now, Space space, const Frame& frame)
{
    std::deque<MessagePtr> whole;
    receiving[space].receive(now, frame, whole);
    for (const MessagePtr& message : whole) {
        const auto& [record, parameters] = std::any_cast<const Carried&>(message->data);
        handled.push_back({record, false});
        endpoint.receive(record);
        peers = parameters;
        if (record.content == Content::ServerHello)
            sendsUpTo = readsUpTo = HANDSHAKE;
        else if (record.content == Content::Finished)
            readsUpTo = APPLICATION;
        sendOwnMessages();
    }
}

void Handshake::sendOwnMessages()
{
    for (const TlsEndpoint::Write& write : endpoint.takeWrites())
        for (const Record& record : write) {
            handled.push_back({record, true});
            const auto message = std::make_shared<Message>();
            message->data = Carried{record, own};
            sending[sendsUpTo].write(record.plaintextBytes + furtherBytes(record.content), message);
            if (record.content == Content::ServerHello)
                sendsUpTo = readsUpTo = HANDSHAKE;
            else if (record.content == Content::Finished)
                sendsUpTo = APPLICATION;
        }
}

} // namespace tunnelsim::protocol::quic
