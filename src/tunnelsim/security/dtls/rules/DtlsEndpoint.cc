#include "tunnelsim/security/dtls/rules/DtlsEndpoint.h"

#include "tunnelsim/security/dtls/rules/Handshake12.h"
#include "tunnelsim/security/dtls/rules/Handshake13.h"

#include <stdexcept>

namespace tunnelsim::protocol::dtls {

namespace {
using Kind = Event::Kind;

constexpr size_t MAX_EARLY_RECORDS = 100; // OpenSSL's
constexpr int IPV4_SAFE_MTU = 576;
} // namespace

int leastMtu(const Settings& settings)
{
    constexpr int HELLO_UP_TO_COOKIE = FRAGMENT_HEADER_BYTES + 2 + 32 + 1 + 32 + 1 + COOKIE_BYTES;
    const int heartbeat = Heartbeat{{0, Address{}, {}}, 0}.leastBytes();
    const int identifier = std::max(CONNECTION_ID_BYTES, settings.connectionIdBytes + 1);
    HandshakeFields retry;
    retry.terms = initialTerms(Role::Server, settings.tls, 0);
    retry.terms.retried = true;
    retry.cookie = 0;
    const int firstMessage = settings.tls.suite->isTls13()
                                 ? FRAGMENT_HEADER_BYTES + bodyBytes(Content::HelloRetryRequest, Role::Server, retry)
                                 : HELLO_UP_TO_COOKIE;
    return settings.headerBytes() + DTLS_HEADER_BYTES +
           std::max({firstMessage, identifier + ciphertextBytes(*settings.tls.suite, true, heartbeat),
                     identifier + ciphertextBytes(*settings.tls.suite, false, heartbeat)});
}

Endpoint::Endpoint(Role role, const Settings& settings, const Start& start, Time now)
    : role(role), settings(settings), start(start), peerAddress(start.peer), mtu(start.localMtu),
      ticket(start.ticketBytes), records(settings.reliable ? 0 : settings.replayWindow, settings.sequenceNumberBytes),
      heartbeats(settings), verifier(start.secret), pathCheck(start.secret)
{
    beginHandshake(now);
    update(now);
}

void Endpoint::beginHandshake(Time now)
{
    HandshakeFields own;
    ticket = handshake ? ticketBytes() : ticket;
    // A renegotiation is there to bring new secrets, so as a rule it is a full handshake.
    const bool mayResume = !established || (settings.reliable && settings.reliable->abbreviates);
    own.terms = initialTerms(role, settings.tls, mayResume ? ticket : 0);
    own.acceptedEpochs = settings.reliable ? settings.acceptedEpochs : 0;
    own.random = digest({start.secret, static_cast<uint64_t>(records.writeEpoch)});
    own.heartbeat = settings.heartbeat.mode;
    if (settings.mobility || settings.connectionIdBytes > 0)
        own.connectionId = start.connectionId;
    own.connectionIdBytes = settings.connectionIdBytes;
    own.checksPaths = settings.connectionIdBytes > 0 && settings.checksPaths;
    heartbeats.suspend();
    previousHandshake = std::move(handshake);
    if (isVersion13())
        handshake = std::make_unique<Handshake13>(role, settings, own, records, now);
    else
        handshake = std::make_unique<Handshake12>(role, settings, own, records, now);
    handshake->start(now);
}

// From the network

void Endpoint::receive(Time now, const Record& record, Address source)
{
    const auto stage = [this] { return std::pair(records.readEpoch, isInHandshake()); };
    auto before = stage();
    process(now, record, source);
    while (std::exchange(before, stage()) != stage())
        for (const Arrival& arrival : std::exchange(early, {}))
            process(now, arrival.record, arrival.source);
    update(now);
}

void Endpoint::process(Time now, const Record& record, Address source)
{
    if (peerClosed && record.content == Content::ApplicationData)
        events.push_back({Kind::AfterClose});
    if (!failureReason.empty() || peerClosed || !isValid(record, source))
        return;
    heartbeats.onReceived(now);
    const bool isProtected = record.epoch > 0;
    if (record.isHandshake())
        onHandshakeRecord(now, record);
    else if (record.content == Content::FatalAlert && (isProtected || !established))
        failureReason = "the peer sent a fatal alert";
    else if (!isProtected)
        return;
    else if (record.content == Content::CloseNotify)
        peerClosed = true;
    else if (record.isHeartbeat())
        onHeartbeat(now, record);
    else if (record.content == Content::PathChallenge || record.content == Content::PathResponse)
        onPathMessage(now, record, source);
    else
        data.push_back(record.data);
    if (isProtected && isMobile() && !closed && failureReason.empty())
        followMove(now, record, source);
}

bool Endpoint::isValid(const Record& record, Address source)
{
    const bool isAhead = isInHandshake() && handshake->isAhead(record);
    if (isAhead)
        handshake->onUnreadable();
    switch (isAhead ? RecordLayer::Verdict::NextEpoch : records.accept(record)) {
    case RecordLayer::Verdict::Valid: return true;
    case RecordLayer::Verdict::NextEpoch: holdBack(record, source); break;
    case RecordLayer::Verdict::Replayed: events.push_back({Kind::Replayed}); break;
    case RecordLayer::Verdict::BadMac: events.push_back({Kind::BadMac}); break;
    case RecordLayer::Verdict::OldEpoch:
        if (!record.isHandshake()) // that is only a flight that came again
            events.push_back({Kind::WrongEpoch});
    }
    return false;
}

void Endpoint::holdBack(const Record& record, Address source)
{
    const bool hasRoom = settings.reliable ? settings.reliable->drains : early.size() < MAX_EARLY_RECORDS;
    if (isInHandshake() && (hasRoom || record.content == Content::Finished))
        early.push_back({record, source});
    else
        events.push_back({Kind::WrongEpoch});
}

void Endpoint::onHandshakeRecord(Time now, const Record& record)
{
    const Content opener = role == Role::Server ? Content::ClientHello : Content::HelloRequest;
    if (record.content == opener && !isInHandshake() && record.epoch == records.readEpoch && !closed)
        beginHandshake(now);
    if (record.content == Content::HelloRequest)
        return;
    if (record.content == Content::ClientHello && record.epoch == 0)
        records.startAt(record.sequenceNumber);

    if (previousHandshake && previousHandshake->owns(record))
        previousHandshake->receive(now, record);
    else if (handshake->owns(record)) {
        const bool wasInHandshake = isInHandshake();
        const int epochBefore = records.writeEpoch;
        handshake->receive(now, record);
        if (wasInHandshake && !isInHandshake())
            onHandshakeComplete(now);
        else if (!wasInHandshake && records.writeEpoch != epochBefore)
            events.push_back({Kind::KeysUpdated});
    }
    if (cannotAgree()) {
        sendAlert(Content::FatalAlert);
        failureReason = handshake->disagreement();
    }
}

void Endpoint::onHandshakeComplete(Time now)
{
    sendFlight(now, *handshake); // before anything that follows it
    established = true;
    handshakesDone++;
    previousHandshake.reset();
    if (mayRequest())
        heartbeats.resume(now,
                          settings.headerBytes() + records.wireBytes(Heartbeat{}.leastBytes(), records.writeEpoch));
    events.push_back({Kind::HandshakeDone, now - handshake->startedAt, handshake->terms().resumed ? 1 : 0});
}

void Endpoint::onHeartbeat(Time now, const Record& record)
{
    const HeartbeatPayload& payload = record.heartbeat.payload;
    const bool isRequest = record.content == Content::HeartbeatRequest;
    if (Heartbeat::HEADER_BYTES + record.heartbeat.statedPayloadBytes + Heartbeat::MIN_PADDING > record.plaintextBytes)
        events.push_back({Kind::OverlongHeartbeat});
    else if (isInHandshake() || (record.epoch != records.readEpoch && !isVersion13()) || closed)
        return;
    else if (handshake->peer().heartbeat == HeartbeatMode::Off ||
             (isRequest && settings.heartbeat.mode != HeartbeatMode::Allowed))
        events.push_back({Kind::UnwantedHeartbeat});
    else if (isRequest) {
        sendHeartbeat(now, Content::HeartbeatResponse, payload, peerAddress);
        if (payload.address)
            heartbeats.onChallenged();
    }
    else if (!payload.address)
        heartbeats.onResponse(now, payload.number, start.localMtu);
    else if (verifier.verifies(record) && *payload.address != peerAddress)
        moveTo(*payload.address, now - payload.sentAt);
}

void Endpoint::onUnreachable(Time now)
{
    heartbeats.check();
    update(now);
}

void Endpoint::onTooBig(Time now, int reported)
{
    if (!isInHandshake())
        heartbeats.onTooBig(reported, mtu);
    else if (reported < mtu && reported >= leastMtu(settings)) {
        mtu = reported;
        handshake->repeat();
    }
    update(now);
}

void Endpoint::onRouteChanged(Time now, int localMtu)
{
    start.localMtu = localMtu;
    mtu = settings.heartbeat.discoversPathMtu && mayRequest() ? std::min(mtu, localMtu) : localMtu;
    // A request at once tells the peer of the move, even if there is no data to do it.
    if (isMobile() || settings.heartbeat.discoversPathMtu)
        heartbeats.onPathChanged();
    update(now);
}

void Endpoint::onTime(Time now)
{
    handshake->onTime(now);
    if (handshake->hasTimedOut() && failureReason.empty())
        failureReason = "the handshake timed out";
    update(now);
}

Time Endpoint::deadline() const
{
    if (!failureReason.empty() || closed || settings.reliable)
        return Time::max();
    return std::min(handshake->deadline(), heartbeats.deadline());
}

Endpoint::Keys Endpoint::keys() const
{
    return {records.oldestReadEpoch, handshakesDone,
            handshakesDone + (isInHandshake() && handshake->hasKeys() ? 1 : 0)};
}

// From above

void Endpoint::send(Time now, int bytes, std::any payload)
{
    if (!established || closed || !failureReason.empty())
        throw std::logic_error("DTLS: data written while the session is not open");
    if (bytes <= 0 || bytes > MAX_RECORD_PLAINTEXT)
        throw std::invalid_argument("DTLS: a record holds 1 to 16384 bytes, not " + std::to_string(bytes));
    Record record = records.protect(Content::ApplicationData, bytes, records.writeEpoch);
    record.data = std::move(payload);
    heartbeats.onSent(now);
    write(std::move(record), peerAddress);
}

void Endpoint::renegotiate(Time now)
{
    if (isInHandshake() || closed || !failureReason.empty())
        return;
    if (isVersion13())
        handshake->updateKeys(now);
    else {
        beginHandshake(now);
        if (role == Role::Server)
            handshake->requestHello(now);
    }
    update(now);
}

void Endpoint::close()
{
    sendAlert(Content::CloseNotify);
}

void Endpoint::abort()
{
    sendAlert(Content::FatalAlert);
    if (failureReason.empty())
        failureReason = "aborted";
}

// To the network

void Endpoint::update(Time now)
{
    if (closed || !failureReason.empty())
        return;
    if (previousHandshake)
        sendFlight(now, *previousHandshake);
    sendFlight(now, *handshake);
    const std::optional<HeartbeatSender::Request> request = heartbeats.poll(now);
    if (const std::optional<HeartbeatSender::Discovery> found = heartbeats.takeDiscovery()) {
        mtu = found->mtu;
        events.push_back({Kind::PathMtuFound, found->duration, found->mtu, found->probes});
    }
    if (request)
        sendHeartbeat(now, Content::HeartbeatRequest, {request->number, {}, {}}, peerAddress, request->probedMtu);
    if (heartbeats.peerIsDead()) {
        failureReason = "the peer answers no heartbeat";
        events.push_back({Kind::PeerDead, now - heartbeats.lastHeard()});
    }
}

void Endpoint::sendFlight(Time now, Handshake& from)
{
    // RFC 6347, section 4.1.1.1: silence may mean that the datagrams are too large for the path.
    const bool backsOff = settings.heartbeat.discoversPathMtu && from.transmissions() >= 2;
    const int safeMtu = settings.ipVersion == IpVersion::V6 ? IPV6_LEAST_MTU : IPV4_SAFE_MTU;
    const int size = std::max(backsOff ? std::min(mtu, safeMtu) : mtu, leastMtu(settings));
    const int datagramBytes = std::min(size, settings.flightMtu) - settings.headerBytes();
    if (std::optional<Record> ack = from.takeAck(datagramBytes))
        write(std::move(*ack), peerAddress);
    const int sentBefore = from.transmissions();
    std::vector<Datagram> flight = from.takeDatagrams(now, datagramBytes);
    if (from.transmissions() > std::max(sentBefore, 1))
        events.push_back({Kind::FlightRepeated});
    for (Datagram& datagram : flight) {
        datagram.to = peerAddress;
        datagram.dontFragment = settings.heartbeat.discoversPathMtu && !backsOff && size == mtu;
        datagrams.push_back(std::move(datagram));
    }
}

void Endpoint::sendHeartbeat(Time now, Content type, const HeartbeatPayload& payload, Address to, int probedMtu)
{
    const int overstated = type == Content::HeartbeatRequest ? settings.heartbeat.overstatedBytes : 0;
    const Heartbeat message{payload, payload.bytes() + overstated};
    const int padded =
        probedMtu > 0 ? records.plaintextThatFits(probedMtu - settings.headerBytes(), records.writeEpoch) : 0;
    Record record = records.protect(type, std::max(message.leastBytes(), padded), records.writeEpoch);
    record.heartbeat = message;
    if (to == peerAddress)
        heartbeats.onSent(now);
    write(std::move(record), to, probedMtu > 0);
}

void Endpoint::sendAlert(Content alert)
{
    constexpr int LEVEL_AND_DESCRIPTION = 2;
    if (!std::exchange(closed, true) && failureReason.empty())
        write(records.protect(alert, LEVEL_AND_DESCRIPTION, records.writeEpoch), peerAddress);
}

// What is known not to fit is left for IP to fragment.
void Endpoint::write(Record record, Address to, bool isProbe)
{
    const bool canAdapt = settings.heartbeat.discoversPathMtu && mayRequest() && !record.isHeartbeat();
    Datagram& datagram = datagrams.emplace_back();
    datagram.to = to;
    datagram.dontFragment = isProbe || (canAdapt && settings.headerBytes() + record.wireBytes <= mtu);
    datagram.records.push_back(std::move(record));
}

} // namespace tunnelsim::protocol::dtls
