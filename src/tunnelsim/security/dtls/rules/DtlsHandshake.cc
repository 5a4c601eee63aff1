#include "tunnelsim/security/dtls/rules/DtlsHandshake.h"

namespace tunnelsim::protocol::dtls {

Handshake::Handshake(Role role, const Settings& settings, const HandshakeFields& own, RecordLayer& records, Time now)
    : startedAt(now), role(role), records(records), own(own), timer(settings.timer)
{
    this->own.sender = role;
    planFlights();
}

void Handshake::start(Time now)
{
    timer.start(now); // a server's too, or half of a ClientHello would hold a session for ever
    advance(now);
}

// In version 1.3, a retry comes before these flights and a ticket after them.
void Handshake::planFlights()
{
    HandshakeTerms planned = own.terms;
    if (planned.suite->isTls13())
        planned.retried = planned.sessionTickets = false;
    flights = handshakeFlights(planned);
}

void Handshake::advance(Time now)
{
    while (flightIndex < flights.size()) {
        if (flights[flightIndex].sender == role) {
            sendFlight(now, flights[flightIndex++].messages);
            continue;
        }
        const Content expected = awaited();
        const std::shared_ptr<const HandshakeFields> fields = received.complete(expected);
        if (!fields || !takeTerms(expected, *fields) || !onMessage(now, expected, *fields))
            return;
        if (++messageIndex == flights[flightIndex].messages.size()) {
            messageIndex = 0;
            answered = ++flightIndex < flights.size() ? std::optional(expected) : std::nullopt;
        }
    }
    complete = true;
    onComplete(now);
}

bool Handshake::takeTerms(Content content, const HandshakeFields& fields)
{
    if (content == Content::ClientHello)
        mismatch = fields.acceptedEpochs == own.acceptedEpochs ? answerOffer(own.terms, fields.terms)
                                                               : "the two ends differ in acceptedEpochs";
    else if (content == Content::ServerHello)
        acceptAnswer(own.terms, fields.terms);
    else if (content == Content::Certificate && role == Role::Server)
        own.terms.client = fields.terms.client;
    else if (content == Content::NewSessionTicket)
        ticket = ticketBytes(fields.terms);
    if (mismatch.empty() && (content == Content::ClientHello || content == Content::ServerHello))
        onHello(fields);
    return mismatch.empty();
}

void Handshake::onHello(const HandshakeFields& hello)
{
    peerHello = hello;
    if (own.heartbeat == HeartbeatMode::Off || hello.heartbeat == HeartbeatMode::Off)
        own.heartbeat = peerHello.heartbeat = HeartbeatMode::Off;
    if (!own.connectionId || !hello.connectionId || (own.connectionIdBytes == 0) != (hello.connectionIdBytes == 0)) {
        own.connectionId = peerHello.connectionId = std::nullopt;
        own.connectionIdBytes = peerHello.connectionIdBytes = 0;
    }
    own.checksPaths = peerHello.checksPaths = own.connectionId && own.checksPaths && hello.checksPaths;
    planFlights();
}

Message Handshake::makeMessage(Content content, int epoch, const std::shared_ptr<const HandshakeFields>& fields)
{
    return {content, epoch, content == Content::ChangeCipherSpec ? 0 : messagesSent++, fields,
            bodyBytes(content, role, *fields)};
}

void Handshake::addEpoch(int epoch)
{
    records.addEpoch(epoch, own.terms, digest({own.random ^ peerHello.random}));
}

void Handshake::usePeerConnectionId()
{
    records.peerConnectionId = peerHello.connectionId;
    records.peerConnectionIdBytes = peerHello.connectionIdBytes;
}

} // namespace tunnelsim::protocol::dtls
