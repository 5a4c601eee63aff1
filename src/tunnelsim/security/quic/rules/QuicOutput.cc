// What an Endpoint sends, and when.

#include "tunnelsim/security/quic/rules/QuicEndpoint.h"

#include <limits>
#include <stdexcept>

namespace tunnelsim::protocol::quic {

using Kind = Frame::Kind;

namespace {
constexpr int64_t ANY_CREDIT = std::numeric_limits<int64_t>::max();
/// quic-go begins no further frame of a stream in less room.
constexpr int LEAST_STREAM_FRAME = 128;

void append(Packet& packet, Frame frame)
{
    packet.bytes += frame.bytes();
    packet.frames.push_back(std::move(frame));
}
} // namespace

// When to send

bool Endpoint::hasData(Space space) const
{
    return handshake.canSend(space) &&
           (handshake.outgoing(space).hasData(ANY_CREDIT) ||
            (space == APPLICATION && (!controlFrames.empty() || !waitingDatagrams.empty() || allStreams.hasData())));
}

void Endpoint::sendAll(Time now)
{
    bool mayElicit = true;
    for (bool hasSent = true; hasSent && !isAtAmplificationLimit();) {
        if (dueProbes > 0) {
            sendProbe(now);
            continue;
        }
        mayElicit = path().hasWindow() && !path().isPaced(now);
        hasSent = (mayElicit && sendMtuProbe(now)) || sendNext(now, !mayElicit);
    }
    const bool wantsToSend = hasData(INITIAL) || hasData(HANDSHAKE) || hasData(APPLICATION);
    recovery.control.onPause(now, wantsToSend);
    if (!wantsToSend)
        sendLimit = allStreams.unsentBytes() > 0 ? SendLimit::PeerWindow : SendLimit::None;
    else if (!isAtAmplificationLimit())
        sendLimit = path().hasWindow() ? SendLimit::Pacing : SendLimit::CongestionWindow;
    else if (sendLimit = SendLimit::Handshake; !std::exchange(hasMetAmplificationLimit, true))
        events.push_back({Event::Kind::AmplificationLimit});
}

// A probe ignores the window. It carries the oldest frames that can be sent again, or new ones, or else a PING.
void Endpoint::sendProbe(Time now)
{
    dueProbes--;
    while (recovery.giveUpOldest(probedSpace) && !hasData(probedSpace)) {
    }
    sendNext(now, false, probedSpace);
}

bool Endpoint::sendMtuProbe(Time now)
{
    const std::optional<int> size =
        settings.discoversPathMtu && isConfirmed ? mtu.takeProbe(now, path().roundTrip.smoothed) : std::nullopt;
    if (!size)
        return false;
    Packet probe = emptyPacket(APPLICATION);
    append(probe, {Kind::Ping});
    probe.bytes = *size;
    noteSent(now, probe, true, true);
    if (*size <= start.localLimit) // or the socket refuses it, and it counts as lost
        transmit({start.peer, start.connection, {std::move(probe)}});
    return true;
}

// What to send

// A datagram has a packet of each space that has something to say. Returns false if none has.
bool Endpoint::sendNext(Time now, bool onlyAcks, std::optional<Space> mustElicit)
{
    // Or the peer would never acknowledge an ACK, and this end could never forget what it has reported.
    constexpr int MOST_WITH_ONLY_ACKS = 19;
    Datagram datagram{start.peer, start.connection};
    for (const Space space : SPACES) {
        const int room = mtu.size() - datagram.bytes();
        if (!handshake.canSend(space) || room < LEAST_STREAM_FRAME)
            continue;
        Packet packet = emptyPacket(space);
        // A datagram alone brings no ACK forward, as in quic-go.
        addAck(now, packet, room, !onlyAcks && (allStreams.hasData() || !controlFrames.empty()));
        if (!onlyAcks)
            addFrames(now, packet, room);
        const bool isPingDue = space == APPLICATION && packet.ack && packetsWithOnlyAcks >= MOST_WITH_ONLY_ACKS;
        if (packet.frames.empty() && (space == mustElicit || isPingDue))
            append(packet, {Kind::Ping});
        if (packet.ack || !packet.frames.empty())
            datagram.packets.push_back(std::move(packet));
    }
    if (datagram.packets.empty())
        return false;
    // RFC 9000, section 14.1.
    if (Packet& first = datagram.packets.front();
        first.space == INITIAL && (role == Role::Client || first.elicitsAck()))
        first.bytes += mtu.size() - datagram.bytes();
    bool hasHandshakePacket = false;
    for (const Packet& packet : datagram.packets) {
        noteSent(now, packet, true);
        hasHandshakePacket = hasHandshakePacket || packet.space == HANDSHAKE;
    }
    transmit(std::move(datagram));
    if (hasHandshakePacket && role == Role::Client)
        discardKeys(INITIAL);
    return true;
}

// Outside congestion control, and never repeated.
void Endpoint::sendAlone(Time now, Space space, Frame frame, int paddedTo, Address to)
{
    Packet packet = emptyPacket(space);
    append(packet, std::move(frame));
    packet.bytes = std::max(packet.bytes, paddedTo);
    noteSent(now, packet, false);
    transmit({to, start.connection, {std::move(packet)}});
}

// As in quic-go, a server's connection ID has four bytes, and a client needs none.
Packet Endpoint::emptyPacket(Space space) const
{
    constexpr int SERVER_ID_BYTES = 4;
    constexpr int INVENTED_ID_BYTES = 8;
    constexpr int TAG_BYTES = 16;
    Packet packet{space, recovery.nextNumber(space)};
    if (role == Role::Server)
        packet.sourceIdBytes = SERVER_ID_BYTES;
    else
        packet.destinationIdBytes =
            space == INITIAL && acks[INITIAL].largest() < 0 ? INVENTED_ID_BYTES : SERVER_ID_BYTES;
    packet.bytes = packet.headerBytes() + TAG_BYTES;
    return packet;
}

void Endpoint::addAck(Time now, Packet& packet, int room, bool isFree)
{
    packet.ack = acks[packet.space].take(now, isFree);
    if (!packet.ack)
        return;
    while (packet.bytes + packet.ack->bytes() >= room)
        packet.ack->ranges.pop_back();
    packet.bytes += packet.ack->bytes();
}

void Endpoint::addFrames(Time now, Packet& packet, int room)
{
    constexpr int LEAST_CRYPTO_FRAME = 16;
    SendStream& crypto = handshake.outgoing(packet.space);
    while (crypto.hasData(ANY_CREDIT) && room - packet.bytes >= LEAST_CRYPTO_FRAME)
        append(packet, crypto.take(now, room - packet.bytes, ANY_CREDIT));
    if (packet.space != APPLICATION)
        return;
    for (; !controlFrames.empty() && packet.bytes + controlFrames.front().bytes() <= room; controlFrames.pop_front())
        append(packet, std::move(controlFrames.front()));

    // Whichever of the following comes last will leave its length out.
    addDatagrams(packet, room + LENGTH_BYTES);
    for (bool isFirst = true; allStreams.hasData() && room - packet.bytes >= LEAST_STREAM_FRAME; isFirst = false) {
        std::optional<Frame> frame = allStreams.take(now, room + LENGTH_BYTES - packet.bytes, isFirst);
        if (!frame && isFirst)
            throw std::logic_error("The scheduler must choose a stream that has a message");
        if (!frame)
            break;
        append(packet, std::move(*frame));
    }
    if (!packet.frames.empty() && packet.frames.back().hasOptionalLength())
        packet.bytes -= LENGTH_BYTES;
}

void Endpoint::addDatagrams(Packet& packet, int room)
{
    for (; !waitingDatagrams.empty(); waitingDatagrams.pop_front()) {
        Frame& next = waitingDatagrams.front();
        const bool canEverFit = next.value <= datagramBytes(); // The path may have changed since it was written.
        if (canEverFit && packet.bytes + next.bytes() > room)
            return;
        waitingDatagramBytes -= next.value;
        if (canEverFit)
            append(packet, std::move(next));
        else
            events.push_back({Event::Kind::TooLarge});
    }
}

void Endpoint::noteSent(Time now, const Packet& packet, bool isOnPath, bool isMtuProbe)
{
    const bool isInFlight = isOnPath && packet.elicitsAck();
    SentPacket sent{packet.number, 0, now, isInFlight ? packet.bytes : 0, isMtuProbe};
    sent.acknowledges = packet.ack ? packet.ack->largest() : -1;
    for (const Frame& frame : packet.frames)
        if (frame.isRepeatedIfLost())
            sent.frames.push_back(frame);
    recovery.onSent(now, packet.space, std::move(sent), packet.bytes, isOnPath);
    if (isInFlight)
        askedAt = askedAt.value_or(now);
    if (packet.space == APPLICATION && isOnPath)
        packetsWithOnlyAcks = isInFlight ? 0 : packetsWithOnlyAcks + 1;
}

void Endpoint::transmit(Datagram datagram)
{
    if (amplificationBudget)
        *amplificationBudget -= datagram.bytes();
    if (settings.usesEcn && datagram.packets.front().space == APPLICATION)
        datagram.ecn = Ecn::Ect0;
    output.push_back(std::move(datagram));
}

} // namespace tunnelsim::protocol::quic
