#include "tunnelsim/security/quic/rules/QuicEndpoint.h"

namespace tunnelsim::protocol::quic {

using Kind = Frame::Kind;

Endpoint::Endpoint(Role role, const Settings& settings, Start start, Time now)
    : role(role), settings(settings), start(std::move(start)), startedAt(now),
      handshake(role, settings.tls, this->start.ticketBytes, {settings.maxWindow, settings.idleTimeout}),
      allStreams(settings.scheduler, settings.maxWindow), mtu(firstPacketBytes(), now),
      recovery(*this, newControl(now)), lastReceivedAt(now)
{
    if (role == Role::Server)
        amplificationBudget = 0;
}

SendControl Endpoint::newControl(Time now) const
{
    const auto randomBelow = [draw = start.randomBits](int bound) { return static_cast<int>(draw() % bound); };
    return {now, settings.controller, firstPacketBytes(), randomBelow};
}

// Receiving

bool Endpoint::opensConnection(const Datagram& datagram)
{
    const Packet& first = datagram.packets.front();
    const auto isCrypto = [](const Frame& frame) { return frame.kind == Kind::Crypto; };
    return first.space == INITIAL && std::any_of(first.frames.begin(), first.frames.end(), isCrypto);
}

void Endpoint::receive(Time now, const Datagram& datagram, Address source, Ecn ecn)
{
    constexpr size_t MOST_EARLY_PACKETS = 32;
    const bool isFromElsewhere = role == Role::Server && source != start.peer;
    if (ended || (isFromElsewhere && !isConfirmed))
        return;
    if (amplificationBudget)
        *amplificationBudget += 3 * int64_t{datagram.bytes()};
    for (const Packet& packet : datagram.packets)
        if (!process(now, packet, ecn) && early.size() < MOST_EARLY_PACKETS)
            early.push_back({packet, ecn});
    for (size_t waiting = 0; !early.empty() && std::exchange(waiting, early.size()) != early.size();)
        for (Arrival& arrival : std::exchange(early, {}))
            if (!process(now, arrival.packet, arrival.ecn))
                early.push_back(std::move(arrival));
    if (isFromElsewhere && !ended)
        followClient(now, datagram, source);
}

// Returns false if the packet must wait for its keys.
bool Endpoint::process(Time now, const Packet& packet, Ecn ecn)
{
    const Space space = packet.space;
    if (ended || handshake.hasDiscarded(space) || acks[space].isDuplicate(packet.number))
        return true;
    if (!handshake.canRead(space))
        return false;
    lastReceivedAt = now;
    askedAt.reset();
    hasSentKeepAlive = false;
    if (space == HANDSHAKE && role == Role::Server) {
        amplificationBudget.reset();
        discardKeys(INITIAL);
    }
    acks[space].onPacket(now, packet, ecn);
    if (packet.ack) {
        isValidatedByPeer = isValidatedByPeer || space != INITIAL;
        dueProbes = 0;
        if (recovery.onAck(now, space, *packet.ack))
            events.push_back({Event::Kind::Marked});
        if (space == APPLICATION)
            confirm(now);
    }
    for (const Frame& frame : packet.frames)
        onFrame(now, space, frame);
    return true;
}

void Endpoint::onFrame(Time now, Space space, const Frame& frame)
{
    switch (frame.kind) {
    case Kind::Ping: break;
    case Kind::Crypto: onCrypto(now, space, frame); break;
    case Kind::Stream: allStreams.receive(now, frame); break;
    case Kind::Datagram: arrivedDatagrams.push_back(frame.data); break;
    case Kind::MaxData:
    case Kind::MaxStreamData: allStreams.onLimit(frame); break;
    case Kind::PathChallenge:
        sendAlone(now, space, {Kind::PathResponse, frame.value}, LEAST_DATAGRAM, start.peer);
        break;
    case Kind::PathResponse:
        if (newPath)
            newPath->onResponse(frame.value);
        break;
    case Kind::HandshakeDone: confirm(now); break;
    case Kind::End: peerMessages = frame.value; break;
    case Kind::Close: end(frame.value != 0 ? "the peer closed the connection with an error" : ""); break;
    }
}

void Endpoint::onCrypto(Time now, Space space, const Frame& frame)
{
    const bool wasEstablished = isEstablished();
    handshake.receive(now, space, frame);
    if (const auto& parameters = handshake.peerParameters()) {
        allStreams.setPeerWindow(parameters->maxWindow);
        idleTimeout = std::min(settings.idleTimeout, parameters->idleTimeout);
    }
    if (wasEstablished || !isEstablished())
        return;
    events.push_back({Event::Kind::HandshakeDone, now - startedAt});
    if (role == Role::Server) {
        confirm(now);
        controlFrames.push_back({Kind::HandshakeDone});
    }
}

// RFC 9001, section 4.1.2.
void Endpoint::confirm(Time now)
{
    if (std::exchange(isConfirmed, true))
        return;
    isValidatedByPeer = true;
    discardKeys(INITIAL);
    discardKeys(HANDSHAKE);
    mtu = MtuSearch(mtu.size(), now);
}

void Endpoint::discardKeys(Space space)
{
    if (handshake.hasDiscarded(space))
        return;
    handshake.discard(space);
    recovery.discard(space);
    acks[space] = AckTracker(false);
    dueProbes = 0;
}

// What has become of a packet

void Endpoint::onArrived(Space space, const SentPacket& packet)
{
    if (space == APPLICATION && packet.acknowledges >= 0)
        acks[space].forgetUpTo(packet.acknowledges);
    if (packet.isMtuProbe && packet.bytes <= start.localLimit) {
        mtu.onArrived(packet.bytes);
        recovery.control.setPacketBytes(packet.bytes);
        events.push_back({Event::Kind::MtuFound});
    }
    else if (packet.isMtuProbe) // The host's own MTU has shrunk since.
        mtu.onLost(packet.bytes);
    for (const Frame& frame : packet.frames) {
        if (frame.kind == Kind::Stream)
            allStreams.onAcknowledged(frame);
        peerKnowsOfFinish = peerKnowsOfFinish || frame.kind == Kind::End;
    }
}

void Endpoint::onLost(Space space, SentPacket packet)
{
    if (packet.isMtuProbe)
        mtu.onLost(packet.bytes);
    if (!packet.frames.empty())
        events.push_back({Event::Kind::Retransmission});
    for (Frame& frame : packet.frames) {
        if (frame.kind == Kind::Stream)
            allStreams.onLost(std::move(frame));
        else if (frame.kind == Kind::Crypto)
            handshake.outgoing(space).onLost(std::move(frame));
        else
            controlFrames.push_back(std::move(frame));
    }
}

// Migration (RFC 9000, section 9)

void Endpoint::onRouteChanged(Time now, int localLimit, bool hasMoved)
{
    start.localLimit = localLimit;
    if (isConfirmed && !ended && ((hasMoved && role == Role::Client) || localLimit < mtu.size())) {
        startPath(now);
        controlFrames.push_back({Kind::Ping}); // It tells the server of the move, even if there is no data to do it.
    }
}

// As in quic-go, data goes to the old address until the new one is validated.
void Endpoint::followClient(Time now, const Datagram& datagram, Address source)
{
    const Packet& packet = datagram.packets.back();
    if (packet.space != APPLICATION || packet.number != acks[APPLICATION].largest())
        return;
    if (!newPath || newPath->address != source)
        newPath.emplace(now, source, start.randomBits());
    newPath->onReceived(datagram.bytes());
    if (const auto challenge = newPath->takeChallenge(now))
        sendAlone(now, APPLICATION, {Kind::PathChallenge, challenge->first}, challenge->second, source);
    if (!newPath->isValidated())
        return;
    events.push_back({Event::Kind::Migrated, now - newPath->noticedAt});
    start.peer = source;
    newPath.reset();
    startPath(now);
    controlFrames.push_back({Kind::Ping}); // Its earlier ACKs went to the old address.
}

void Endpoint::startPath(Time now)
{
    recovery.changePath(newControl(now));
    mtu = MtuSearch(firstPacketBytes(), now);
    dueProbes = 0;
}

// From above

void Endpoint::sendDatagram(int bytes, std::any data)
{
    if (bytes > datagramBytes()) {
        events.push_back({Event::Kind::TooLarge});
        return;
    }
    waitingDatagrams.push_back({Kind::Datagram, bytes, 0, {}, {}, std::move(data)});
    waitingDatagramBytes += bytes;
}

bool Endpoint::hasRoomForDatagram() const
{
    constexpr size_t QUEUE_CAPACITY = 32;
    return waitingDatagrams.size() < QUEUE_CAPACITY;
}

// quic-go leaves room for the longest connection ID.
int Endpoint::datagramBytes() const
{
    return mtu.size() - 1 - 20 - 16;
}

int Endpoint::streamBytes() const
{
    constexpr int LONGEST_USUAL_FRAME_HEADER = 1 + 2 + 4;
    return mtu.size() - emptyPacket(APPLICATION).bytes - LONGEST_USUAL_FRAME_HEADER;
}

bool Endpoint::onRead(Time now, bool readsOn)
{
    const size_t before = controlFrames.size();
    allStreams.onRead(now, readsOn, path().roundTrip.smoothed, controlFrames);
    return controlFrames.size() > before;
}

void Endpoint::finish()
{
    hasFinished = true;
    controlFrames.push_back({Kind::End, allStreams.messagesWritten()});
}

void Endpoint::close(bool isError)
{
    if (ended)
        return;
    dueClose = Frame{Kind::Close, isError ? 1 : 0};
    end(isError ? "aborted" : "");
}

void Endpoint::end(const std::string& reason)
{
    ended = true;
    failureReason = reason;
}

// Timers

std::vector<Datagram> Endpoint::poll(Time now)
{
    if (!ended)
        runTimers(now);
    if (peerKnowsOfFinish && peerHasFinished() && allStreams.isAllAcknowledged())
        close(false);
    if (!ended)
        sendAll(now);
    for (const Space space : SPACES)
        if (dueClose && handshake.canSend(space) && !isAtAmplificationLimit())
            sendAlone(now, space, *dueClose, space == INITIAL ? LEAST_DATAGRAM : 0, start.peer);
    dueClose.reset();
    return std::exchange(output, {});
}

void Endpoint::runTimers(Time now)
{
    if (now >= silenceDeadline()) {
        // With both ends finished, only the peer's last word is missing.
        end(hasFinished && peerHasFinished() ? ""
            : isEstablished()                ? "the connection has been silent for its maxIdleTimeout"
                                             : "the handshake timed out");
        return;
    }
    if (now >= keepAliveTime()) {
        hasSentKeepAlive = true;
        controlFrames.push_back({Kind::Ping});
    }
    if (isAtAmplificationLimit() || now < recovery.deadline(stage()))
        return;
    if (const std::optional<Space> space = recovery.onTimeout(now, stage())) {
        events.push_back({Event::Kind::Timeout});
        probedSpace = *space;
        dueProbes = path().inFlightBytes() > 0 ? 2 : 1;
    }
}

Recovery::Stage Endpoint::stage() const
{
    for (const Space space : {INITIAL, HANDSHAKE})
        if (hasData(space))
            return {isConfirmed, space};
    if (role == Role::Server || isValidatedByPeer)
        return {isConfirmed, std::nullopt};
    return {isConfirmed, handshake.canSend(HANDSHAKE) ? HANDSHAKE : INITIAL};
}

// RFC 9000, section 10.1.
Time Endpoint::silenceDeadline() const
{
    const Time from = askedAt.value_or(lastReceivedAt);
    if (!isEstablished())
        return std::min(from + settings.handshakeTimeout, startedAt + 2 * settings.handshakeTimeout);
    return later(from, std::max(idleTimeout, 3 * path().roundTrip.probeTimeout(MAX_ACK_DELAY)));
}

Time Endpoint::keepAliveTime() const
{
    if (!isEstablished() || hasSentKeepAlive || settings.keepAlivePeriod == Duration::max())
        return Time::max();
    return lastReceivedAt + std::max(std::min(settings.keepAlivePeriod, idleTimeout / 2),
                                     path().roundTrip.probeTimeout(MAX_ACK_DELAY) * 3 / 2);
}

Time Endpoint::deadline() const
{
    if (ended)
        return Time::max();
    if (isAtAmplificationLimit())
        return silenceDeadline();
    return std::min({silenceDeadline(), keepAliveTime(), recovery.deadline(stage()), acks[APPLICATION].deadline(),
                     sendLimit == SendLimit::Pacing ? path().nextDeparture() : Time::max()});
}

} // namespace tunnelsim::protocol::quic
