#include "tunnelsim/security/openvpn/rules/OpenVpnEndpoint.h"

#include <algorithm>

namespace tunnelsim::protocol::openvpn {

namespace {
constexpr int EXIT_MESSAGE_BYTES = 17;
constexpr int PING_BYTES = 16;
/// A run idles for hours after its load, and handshakes in that time would count in its results.
constexpr Duration LONG_SILENCE = std::chrono::minutes(30);

Time afterUnlessOff(Time time, Duration delay)
{
    return delay > Duration::zero() ? later(time, delay) : Time::max();
}

bool hasReached(int64_t amount, int64_t limit)
{
    return limit > 0 && amount >= limit;
}
} // namespace

Endpoint::Endpoint(Role role, const Settings& settings, Time now)
    : role(role), settings(settings), negotiation(role, settings, 0, role == Role::Client, now), sentAt(now),
      heardAt(now), controlActiveAt(now), dataActiveAt(now)
{
}

// The data channel

Endpoint::Arrival Endpoint::receive(const Packet& packet, Time now)
{
    if (!isOfDataChannel(packet.opcode)) {
        onControlPacket(packet, now);
        return Arrival::Control;
    }
    dropExpiredKey(now);
    std::optional<Key>& key = current && current->number == packet.key ? current : old;
    if (peerLeft || !key || key->number != packet.key || !key->replayWindow.isFresh(packet.id))
        return Arrival::Dropped;
    key->replayWindow.mark(packet.id);
    count(*key, packet, now);
    heardAt = now;
    peerLeft = packet.opcode == Opcode::Exit;
    return fragments.add(packet.fragment, now) ? Arrival::Frame : Arrival::Part;
}

std::vector<Packet> Endpoint::protect(Opcode opcode, int frameBytes, Time now)
{
    Key *key = keyToSendWith(now);
    if (key == nullptr)
        return {};
    const std::vector<int> parts = settings.format.cut(frameBytes);
    Fragment fragment{parts.size() > 1 ? framesCut++ : 0, 0, static_cast<int>(parts.size())};
    std::vector<Packet> packets;
    for (const int partBytes : parts) {
        Packet& packet =
            packets.emplace_back(Packet{opcode, settings.format.packetBytes(partBytes), key->packetsSent++});
        packet.key = key->number;
        packet.plaintextBytes = partBytes;
        packet.fragment = fragment;
        fragment.index++;
        count(*key, packet, now);
    }
    sentAt = now;
    return packets;
}

std::vector<Packet> Endpoint::exitNotice(Time now)
{
    return protect(Opcode::Exit, EXIT_MESSAGE_BYTES, now);
}

// Its keys

void Endpoint::onControlPacket(const Packet& packet, Time now)
{
    if (packet.opcode == Opcode::SoftReset && packet.key > negotiation.key())
        renegotiate(packet.key, false, now);
    if (packet.key != negotiation.key())
        return;
    heardAt = controlActiveAt = now;
    negotiation.receive(packet);
    if (negotiation.isDone() && !current)
        takeNewKey(now);
}

void Endpoint::takeNewKey(Time now)
{
    // The peer may need the whole handshake window to get the key ready.
    Duration wait = settings.handshakeWindow;
    if (settings.renegotiateAfter > Duration::zero())
        wait = std::min(wait, settings.renegotiateAfter / 2);
    current = Key{negotiation.key(), now, later(negotiation.startedAt(), wait)};
    if (std::exchange(established, true))
        renegotiationTook = now - negotiation.startedAt();
}

void Endpoint::renegotiate(int64_t key, bool begins, Time now)
{
    if (current) {
        old = std::exchange(current, std::nullopt);
        old->expiresAt = later(now, settings.transitionWindow);
    }
    wornAt = Time::max();
    renewalAwaitsData = isRetrying = false;
    negotiation = KeyNegotiation(role, settings, key, begins, now);
}

void Endpoint::dropExpiredKey(Time now)
{
    if (old && now >= old->expiresAt)
        old.reset();
}

Endpoint::Key *Endpoint::keyToSendWith(Time now)
{
    dropExpiredKey(now);
    const bool prefersOld = old && (!current || (now < current->preferredAt && now >= old->preferredAt));
    std::optional<Key>& key = prefersOld ? old : current;
    return key ? &*key : nullptr;
}

void Endpoint::count(Key& key, const Packet& packet, Time now)
{
    dataActiveAt = now;
    if (std::exchange(renewalAwaitsData, false))
        wornAt = now;
    key.packets++;
    key.bytes += packet.wireBytes;
    const bool isWorn =
        hasReached(key.bytes, settings.renegotiateBytes) || hasReached(key.packets, settings.renegotiatePackets);
    if (isWorn && key.number == negotiation.key() && wornAt == Time::max())
        wornAt = nextLookAtLimits(now);
}

// OpenVPN's clock counts whole seconds. It looks at its key all the time in the second of a control packet and in the
// next, and from then on at intervals.
Time Endpoint::nextLookAtLimits(Time now) const
{
    using std::chrono::seconds;
    constexpr Duration INTERVAL = seconds(15);
    const Time lastSecond = std::chrono::floor<seconds>(controlActiveAt) + seconds(1);
    return now < lastSecond + seconds(1) ? now
                                         : lastSecond + ((now - lastSecond - Duration(1)) / INTERVAL + 1) * INTERVAL;
}

// Its timers

std::vector<Packet> Endpoint::poll(Time now)
{
    if (failed == Failure::None && now >= restartsAt())
        failed = Failure::Silence;
    if (failed != Failure::None)
        return {};
    if (now >= renegotiatesAt() && now - dataActiveAt >= LONG_SILENCE)
        renewalAwaitsData = true;
    if (now >= renegotiatesAt())
        renegotiate(negotiation.key() + 1, true, now);
    std::vector<Packet> packets = negotiation.poll(now);
    if (negotiation.hasTimedOut()) {
        dropExpiredKey(now);
        // Over TCP every error of TLS is fatal. Over UDP the session lives as long as it has a key.
        if (!old || settings.overStream) {
            failed = established ? Failure::RenegotiationTimeout : Failure::HandshakeTimeout;
            return {};
        }
        renegotiate(negotiation.key() + 1, true, now);
        isRetrying = true;
        packets = negotiation.poll(now);
    }
    for (Packet& packet : packets)
        packet.beginsRetry = isRetrying && packet.opcode == Opcode::SoftReset;
    if (!packets.empty())
        sentAt = controlActiveAt = now;
    else if (now >= pingsAt()) {
        sentAt = now; // also if it has no key
        packets = protect(Opcode::Ping, PING_BYTES, now);
    }
    return packets;
}

Time Endpoint::deadline() const
{
    if (failed != Failure::None)
        return Time::max();
    return std::min({negotiation.deadline(), renegotiatesAt(), pingsAt(), restartsAt()});
}

Time Endpoint::renegotiatesAt() const
{
    if (!current || renewalAwaitsData)
        return Time::max();
    return std::min(afterUnlessOff(current->madeAt, settings.renegotiateAfter), wornAt);
}

Time Endpoint::pingsAt() const
{
    return established ? afterUnlessOff(sentAt, settings.ping) : Time::max();
}

Time Endpoint::restartsAt() const
{
    return afterUnlessOff(heardAt, settings.pingRestart);
}

} // namespace tunnelsim::protocol::openvpn
