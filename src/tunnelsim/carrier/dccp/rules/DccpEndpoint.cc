#include "tunnelsim/carrier/dccp/rules/DccpEndpoint.h"

namespace tunnelsim::protocol::dccp {

namespace {
using namespace std::chrono_literals;

constexpr int REQUEST_REPEATS = 6;
constexpr int CLOSE_REPEATS = 15;
constexpr Duration PARTOPEN_TIMEOUT = 200ms;
/// Four segment lifetimes.
constexpr Duration RESPOND_TIMEOUT = 8min;
constexpr Duration BETWEEN_SYNCS = 125ms;
constexpr Duration TIMESTAMP_UNIT = 10us;
/// Linux wants so much room in a packet with data before it adds the handshake's negotiation.
constexpr int64_t NEGOTIATION_ROOM = 128;
/// An Ack Vector with up to so many cells goes on any packet that it fits.
constexpr int64_t SHORT_VECTOR = 14;

bool isSync(const Header& packet)
{
    return packet.type == Type::Sync || packet.type == Type::SyncAck;
}
} // namespace

Endpoint::Endpoint(Time now, Role role, int64_t firstNumber, const Settings& settings)
    : role(role), packetBytes(settings.packetBytes), firstSent(firstNumber), greatestSent(firstNumber - 1),
      greatestAcknowledged(firstNumber), sender(now, settings, features)
{
    if (role == Role::Client)
        enter(now, State::Request);
}

// Input

bool Endpoint::receive(Time now, const Header& packet)
{
    if (current == State::Closed)
        return false;
    if (current == State::Listen || current == State::Request)
        return receiveFirst(now, packet);
    if (!checkNumbers(now, packet))
        return false;
    if (isUnexpected(packet)) {
        output.push_back(nextHeader(Type::Sync, packet.number, 0));
        return false;
    }
    return receiveValid(now, packet);
}

bool Endpoint::receiveFirst(Time now, const Header& packet)
{
    const bool isAnswer = packet.hasAck() && acknowledgesOwnPacket(packet);
    if (role == Role::Server ? packet.type == Type::Request : isAnswer && packet.type == Type::Response) {
        firstReceived = greatestReceived = packet.number;
        unechoedTimestamp = packet.timestamp;
        owesNegotiation = role == Role::Client;
        enter(now, role == Role::Client ? State::PartOpen : State::Respond);
    }
    else if (packet.type != Type::Reset)
        output.push_back(resetFor(packet, ResetCode::PacketError));
    else if (isAnswer)
        end("connection refused");
    return false;
}

bool Endpoint::acknowledgesOwnPacket(const Header& packet) const
{
    const int64_t oldest = std::max(greatestSent + 1 - features.own(SequenceWindow), firstSent);
    return packet.acknowledged >= oldest && packet.acknowledged <= greatestSent;
}

// RFC 4340, sections 7.5.3 and 7.5.4.
bool Endpoint::checkNumbers(Time now, const Header& packet)
{
    const int64_t window = features.peers(SequenceWindow);
    bool isValid = packet.number >= std::max(greatestReceived + 1 - window / 4, firstReceived) &&
                   (isSync(packet) || packet.number <= greatestReceived + 3 * window / 4) &&
                   (!packet.hasAck() || acknowledgesOwnPacket(packet));
    if (packet.type == Type::CloseReq || packet.type == Type::Close || packet.type == Type::Reset)
        isValid = isValid && packet.number > greatestReceived && packet.acknowledged >= greatestAcknowledged;
    if (isValid) {
        greatestReceived = std::max(greatestReceived, packet.number);
        if (packet.hasAck() && packet.type != Type::Sync)
            greatestAcknowledged = std::max(greatestAcknowledged, packet.acknowledged);
    }
    else if (!isSync(packet) && now >= nextSyncAt) {
        nextSyncAt = now + BETWEEN_SYNCS;
        output.push_back(nextHeader(Type::Sync, packet.type == Type::Reset ? greatestReceived : packet.number, 0));
    }
    return isValid;
}

bool Endpoint::isUnexpected(const Header& packet) const
{
    const bool isAfterHandshake = current == State::Open && packet.number >= openedBy;
    switch (packet.type) {
    case Type::Request: return role == Role::Client || isAfterHandshake;
    case Type::Response: return role == Role::Server || isAfterHandshake;
    case Type::CloseReq: return role == Role::Server;
    case Type::Data: return current == State::Respond;
    default: return false;
    }
}

bool Endpoint::receiveValid(Time now, const Header& packet)
{
    switch (packet.type) {
    case Type::Reset: onReset(packet.resetCode); return false;
    case Type::CloseReq: enter(now, State::Closing); return false;
    case Type::Close:
        send(Type::Reset);
        end("");
        return false;
    case Type::Request:
    case Type::Response:
        if (current == State::Respond || current == State::PartOpen) {
            unechoedTimestamp = packet.timestamp;
            sendForState(now);
        }
        return false;
    default: break;
    }
    const bool hasData = isOpen() || current == State::Respond ? receiveWhileOpen(now, packet) : packet.hasData();
    if (packet.type == Type::Sync)
        output.push_back(nextHeader(Type::SyncAck, packet.number, 0));
    return hasData;
}

bool Endpoint::receiveWhileOpen(Time now, const Header& packet)
{
    const State before = current;
    if (current != State::Open && packet.type != Type::Sync) {
        openedBy = packet.number;
        owesNegotiation = false;
        enter(now, State::Open);
    }
    // Linux starts its Ack Vector after the handshake.
    if (before == State::Respond && !packet.hasData())
        return false;
    features.readFrom(packet);
    if (packet.hasAck())
        arrivals.onAcknowledged(packet.acknowledged);
    arrivals.onReceived(packet.number);
    if (packet.hasData() && ++unacknowledgedData >= features.peers(AckRatio)) {
        unacknowledgedData = 0;
        send(Type::Ack);
    }
    if (packet.hasAck())
        sender.onAck(now, packet, greatestSent);
    // Linux's client clears away the handshake's options, and with them those that this packet has caused.
    if (before == State::PartOpen && current == State::Open)
        features.dropOptions();
    return packet.hasData();
}

// If the Reset that answers a Close is lost, the next Close finds no connection.
void Endpoint::onReset(ResetCode code)
{
    const bool isClosing = current == State::Closing || current == State::CloseReq;
    end(code == ResetCode::Closed || (isClosing && code == ResetCode::NoConnection) ? "" : "connection reset");
}

// The application's calls

void Endpoint::sendData(Time now, int64_t bytes)
{
    if (owesNegotiation && bytes > packetBytes - NEGOTIATION_ROOM) {
        send(Type::Ack);
        owesNegotiation = false;
    }
    const bool hasVector = !arrivals.cells().empty();
    const bool acknowledges = current == State::PartOpen || hasVector || features.hasOptions();
    output.push_back(nextHeader(acknowledges ? Type::DataAck : Type::Data, greatestReceived, bytes));
    sender.onDataSent(now, greatestSent);
    if (hasVector && output.back().ackVector.empty())
        send(Type::Sync); // it has the room that the data has left none of
    if (current == State::PartOpen)
        repeatAt = now + repeatDelay;
}

void Endpoint::close(Time now)
{
    enter(now, role == Role::Server ? State::CloseReq : State::Closing);
}

void Endpoint::abort(const std::string& reason)
{
    if (current == State::Closed)
        return;
    send(Type::Reset);
    output.back().resetCode = ResetCode::Aborted;
    end(reason);
}

// States and timers

void Endpoint::enter(Time now, State state)
{
    current = state;
    repeats = 0;
    repeatDelay = state == State::PartOpen  ? PARTOPEN_TIMEOUT
                  : state == State::Respond ? RESPOND_TIMEOUT
                                            : FIRST_TIMEOUT;
    repeatAt = Time::max();
    if (state != State::Open)
        sendForState(now);
}

void Endpoint::sendForState(Time now)
{
    repeatAt = now + repeatDelay;
    if (current == State::Request || current == State::Respond) {
        send(current == State::Request ? Type::Request : Type::Response);
        output.back().negotiates = true;
        output.back().timestamp = static_cast<uint32_t>(now / TIMESTAMP_UNIT + 1);
    }
    else
        send(current == State::PartOpen ? Type::Ack : current == State::CloseReq ? Type::CloseReq : Type::Close);
}

void Endpoint::onDeadline(Time now)
{
    if (isOpen() && now >= sender.deadline())
        sender.onTimeout(now);
    if (now < repeatAt)
        return;
    const int allowed = current == State::Respond ? 0 : current == State::Request ? REQUEST_REPEATS : CLOSE_REPEATS;
    // A server with nothing to say never answers the handshake's Ack, so its silence is no failure.
    if (current == State::PartOpen && repeatDelay == LONGEST_TIMEOUT)
        repeatAt = Time::max();
    else if (repeats++ == allowed)
        abort("timed out");
    else {
        repeatDelay = std::min(2 * repeatDelay, LONGEST_TIMEOUT);
        sendForState(now);
    }
}

void Endpoint::end(const std::string& reason)
{
    current = State::Closed;
    failureReason = reason;
    repeatAt = Time::max();
}

// Output

Header Endpoint::nextHeader(Type type, int64_t acknowledged, int64_t dataBytes)
{
    Header header{type, ++greatestSent, acknowledged};
    header.timestampEcho = std::exchange(unechoedTimestamp, std::nullopt);
    if (type == Type::Data)
        return header;
    header.negotiates = owesNegotiation;
    features.writeTo(header);
    header.ackVector = arrivals.cells();
    if (header.hasData()) {
        const bool isShort = static_cast<int64_t>(header.ackVector.size()) <= SHORT_VECTOR;
        const int64_t room = packetBytes + (isShort ? RESERVED_BYTES : Header{Type::DataAck}.wireBytes());
        if (header.wireBytes() + dataBytes > room)
            header.ackVector.clear();
    }
    if (!header.ackVector.empty())
        arrivals.onSentIn(header.number);
    return header;
}

} // namespace tunnelsim::protocol::dccp
