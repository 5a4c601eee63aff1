#include "tunnelsim/security/dtls/rules/Handshake13.h"

#include <utility>

namespace tunnelsim::protocol::dtls {

// Receiving

void Handshake13::receive(Time now, const Record& record)
{
    const int64_t expected = record.epoch == latestRecord.first ? latestRecord.second + 1 : 0;
    const bool followsGap = record.epoch > 0 && record.epoch >= latestRecord.first && record.sequenceNumber > expected;
    latestRecord = std::max(latestRecord, record.number());
    if (record.content == Content::Ack)
        onAck(now, record);
    else if (record.content == Content::HelloRetryRequest)
        onRetryRequest(now, *record.fragment.fields);
    else if (record.epoch >= FIRST_DATA_EPOCH)
        onLaterMessage(now, record);
    else if (record.fragment.messageSequence >= peerFlightStart && !isComplete())
        onFlightRecord(now, record, followsGap);
    else if (isComplete() && role == Role::Server) { // The client has missed the ACK.
        toAcknowledge.push_back(record.number());
        ackIsDue = true;
    }
    else // The peer lacks our flight. Only the end of its own counts, or each record would bring a copy.
        record.forEachFragment([this](const Fragment& fragment) {
            if (fragment.messageSequence == peerFlightStart - 1 && fragment.endsMessage())
                repeat();
        });
}

// The rest of the server's flight has overtaken its hello. Even an empty ACK tells it so (RFC 9147, section 7.1).
void Handshake13::onUnreadable()
{
    if (role == Role::Client && records.readEpoch == 0 && !std::exchange(hasMissedServerHello, true))
        ackIsDue = true;
}

void Handshake13::onRetryRequest(Time now, const HandshakeFields& request)
{
    if (role == Role::Server || flightIndex != 1 || messageIndex != 0 || std::exchange(hasRetried, true))
        return;
    own.cookie = request.cookie;
    if (request.terms.retried) {
        own.terms.retried = true;
        own.terms.group = request.terms.group;
    }
    sendFlight(now, {Content::ClientHello});
}

void Handshake13::onFlightRecord(Time now, const Record& record, bool followsGap)
{
    flight = {}; // The peer would not have answered without it.
    toAcknowledge.push_back(record.number());
    ackAt = std::min(ackAt, now + ackDelay);
    const bool peerMayWait = toAcknowledge.size() % AckedFlight::MOST_RECORDS == 0;
    ackIsDue = ackIsDue || peerMayWait || (followsGap && !std::exchange(hasReportedGap, true));
    record.forEachFragment([this](const Fragment& fragment) {
        if (fragment.content == Content::ClientHello)
            messagesSent = std::max(messagesSent, fragment.messageSequence); // a HelloRetryRequest went before
        peerMessages = std::max(peerMessages, fragment.messageSequence + 1);
        received.add(fragment);
    });
    advance(now);
}

bool Handshake13::onMessage(Time now, Content content, const HandshakeFields& fields)
{
    if (content == Content::ClientHello && own.terms.retried && !fields.terms.retried) {
        sendFlight(now, {Content::HelloRetryRequest});
        return false;
    }
    if (content == Content::ClientHello || content == Content::ServerHello) {
        addEpoch(HANDSHAKE_EPOCH);
        addEpoch(FIRST_DATA_EPOCH);
        usePeerConnectionId();
        records.readEpoch = records.writeEpoch = HANDSHAKE_EPOCH;
    }
    return true;
}

void Handshake13::onComplete(Time now)
{
    records.readEpoch = FIRST_DATA_EPOCH;
    records.oldestReadEpoch = HANDSHAKE_EPOCH;
    if (role == Role::Client)
        return;
    // No flight answers the client's last.
    timer.stop();
    if (own.terms.sessionTickets)
        sendFlight(now, {Content::NewSessionTicket});
    ackIsDue = true;
    ackAt = Time::max();
}

void Handshake13::onLaterMessage(Time now, const Record& record)
{
    toAcknowledge.push_back(record.number());
    ackIsDue = true;
    const Fragment& fragment = record.fragment;
    if (fragment.content == Content::NewSessionTicket) {
        received.add(fragment);
        if (const std::shared_ptr<const HandshakeFields> fields = received.complete(fragment.content))
            ticket = ticketBytes(fields->terms);
    }
    else if (record.epoch == records.readEpoch) { // or it is a copy
        addEpoch(++records.readEpoch);
        records.oldestReadEpoch = records.readEpoch - 1;
        if (fragment.fields->requestsUpdate)
            dueKeyUpdate = dueKeyUpdate.value_or(false);
        sendKeyUpdateIfDue(now);
    }
}

void Handshake13::onAck(Time now, const Record& ack)
{
    if (flight.isAcknowledged())
        return;
    // An ACK that the peer's timer has caused comes no sooner than that after the flight.
    if (flight.onAck(ack.acknowledged, now - ackDelay))
        timer.start(now);
    if (role == Role::Server && ack.epoch == 0) // The client lacks the keys for all that it has not named.
        flight.repeat();
    flightIsDue = true;
    if (flight.isAcknowledged() && isComplete())
        onFlightAcknowledged(now);
}

// Key updates

void Handshake13::onFlightAcknowledged(Time now)
{
    timer.stop();
    if (std::exchange(flightIsKeyUpdate, false))
        addEpoch(++records.writeEpoch);
    sendKeyUpdateIfDue(now);
}

void Handshake13::updateKeys(Time now)
{
    dueKeyUpdate = true;
    sendKeyUpdateIfDue(now);
}

void Handshake13::sendKeyUpdateIfDue(Time now)
{
    if (!dueKeyUpdate || !flight.isAcknowledged())
        return;
    own.requestsUpdate = *std::exchange(dueKeyUpdate, std::nullopt);
    flightIsKeyUpdate = true;
    sendFlight(now, {Content::KeyUpdate});
}

// Sending

void Handshake13::sendFlight(Time now, const std::vector<Content>& contents)
{
    const auto fields = std::make_shared<const HandshakeFields>(own);
    std::vector<Message> messages;
    messages.reserve(contents.size());
    for (const Content content : contents)
        messages.push_back(makeMessage(content, isInClear(content) ? 0 : records.writeEpoch, fields));
    if (contents.back() == Content::Finished)
        records.writeEpoch = FIRST_DATA_EPOCH;
    flight = AckedFlight(messages);
    flightIsDue = true;
    timesSent = 0;
    timer.start(now);
    if (isComplete())
        return;
    // It takes the place of an ACK.
    peerFlightStart = peerMessages;
    toAcknowledge.clear();
    ackIsDue = hasReportedGap = false;
    ackAt = Time::max();
}

void Handshake13::repeat()
{
    flight.repeat();
    flightIsDue = true;
}

void Handshake13::onTime(Time now)
{
    if (now >= ackAt) {
        ackAt = Time::max();
        ackIsDue = true;
        hasReportedGap = false;
    }
    if (now < timer.deadline())
        return;
    timedOut = !timer.backOff(now);
    if (timedOut)
        return;
    repeat();
    ackIsDue = ackIsDue || !isComplete();
    hasMissedServerHello = false;
}

std::vector<Datagram> Handshake13::takeDatagrams(Time now, int datagramBytes)
{
    if (!std::exchange(flightIsDue, false))
        return {};
    timesSent = flight.repeats() ? timesSent + 1 : std::max(timesSent, 1);
    return flight.pack(now, datagramBytes, records);
}

std::optional<Record> Handshake13::takeAck(int datagramBytes)
{
    constexpr int LENGTH_BYTES = 2;
    constexpr int NUMBER_BYTES = 16;
    const bool mayBeEmpty = hasMissedServerHello && records.readEpoch == 0;
    if (!std::exchange(ackIsDue, false) || (toAcknowledge.empty() && !mayBeEmpty))
        return std::nullopt;
    const int room = (records.plaintextThatFits(datagramBytes, records.writeEpoch) - LENGTH_BYTES) / NUMBER_BYTES;
    const int count = std::min(static_cast<int>(toAcknowledge.size()), room);
    Record ack = records.protect(Content::Ack, LENGTH_BYTES + count * NUMBER_BYTES, records.writeEpoch);
    ack.acknowledged.assign(toAcknowledge.end() - count, toAcknowledge.end());
    if (isComplete())
        toAcknowledge.clear();
    return ack;
}

} // namespace tunnelsim::protocol::dtls
