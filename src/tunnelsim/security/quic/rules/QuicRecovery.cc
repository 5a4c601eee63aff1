#include "tunnelsim/security/quic/rules/QuicRecovery.h"

#include <utility>

namespace tunnelsim::protocol::quic {

namespace {
bool isAwaited(const SentPacket& packet)
{
    return !packet.isSettled && packet.bytes > 0 && !packet.isMtuProbe;
}
} // namespace

SentPacket Recovery::History::settle(SentPacket& packet)
{
    awaited -= isAwaited(packet) ? 1 : 0;
    SentPacket taken = std::exchange(packet, {});
    packet.isSettled = true;
    return taken;
}

void Recovery::History::trim()
{
    for (; !sent.empty() && sent.front().isSettled; first++)
        sent.pop_front();
}

void Recovery::onSent(Time now, Space space, SentPacket packet, int wireBytes, bool isOnPath)
{
    History& history = spaces[space];
    packet.isSettled = !isOnPath;
    if (isOnPath)
        control.onSent(now, packet, wireBytes);
    if (isAwaited(packet)) {
        history.awaited++;
        history.lastAwaitedAt = now;
        unansweredSince = unansweredSince.value_or(now);
    }
    lastActiveAt = now;
    history.sent.push_back(std::move(packet));
}

bool Recovery::onAck(Time now, Space space, const Ack& ack)
{
    History& history = spaces[space];
    std::vector<SentPacket> arrived;
    for (auto range = ack.ranges.rbegin(); range != ack.ranges.rend(); ++range)
        for (int64_t number = std::max(range->start, history.first); number < range->end; number++)
            if (SentPacket& packet = history.sent.at(number - history.first); !packet.isSettled)
                arrived.push_back(history.settle(packet));
    if (arrived.empty())
        return false;

    // Section 7.6. The test is a long silence, since the probes have taken the lost packets out of the history.
    const Duration longSilence = 3 * control.roundTrip.probeTimeout(MAX_ACK_DELAY);
    const bool isPersistent =
        control.roundTrip.isMeasured && unansweredSince && arrived.front().sentAt - *unansweredSince > longSilence;
    const auto latest = std::find_if(arrived.rbegin(), arrived.rend(), [](auto& packet) { return packet.bytes > 0; });
    std::optional<Duration> rtt;
    if (arrived.back().number == ack.largest() && latest != arrived.rend()) {
        control.roundTrip.onSample(now - arrived.back().sentAt,
                                   space == APPLICATION ? std::min(ack.delay, MAX_ACK_DELAY) : Duration{});
        rtt = control.roundTrip.latest;
    }
    control.beginAck(now, arrived, rtt);
    const bool isMarked = latest != arrived.rend() && ack.marked > history.marks;
    if (isMarked) {
        history.marks = ack.marked;
        control.onMarked(now, *latest);
    }
    history.largestAcknowledged = std::max(history.largestAcknowledged, ack.largest());
    detectLosses(now, space);
    if (isPersistent)
        control.onPersistentCongestion(now);
    control.endAck(now);

    backOffs = 0;
    lastActiveAt = now;
    unansweredSince = control.inFlightBytes() > 0 ? std::optional(now) : std::nullopt;
    for (const SentPacket& packet : arrived)
        listener.onArrived(space, packet);
    return isMarked;
}

void Recovery::detectLosses(Time now, Space space)
{
    constexpr int PACKET_THRESHOLD = 3;
    History& history = spaces[space];
    history.lossTime = Time::max();
    for (int64_t number = history.first; number < history.largestAcknowledged; number++) {
        SentPacket& packet = history.sent.at(number - history.first);
        if (packet.isSettled)
            continue;
        const Time lostAt = packet.sentAt + control.roundTrip.lossDelay();
        if (lostAt > now && history.largestAcknowledged - number < PACKET_THRESHOLD) {
            history.lossTime = lostAt;
            break;
        }
        control.onLost(now, packet);
        listener.onLost(space, history.settle(packet));
    }
    history.trim();
}

// The timer

Space Recovery::spaceWithEarliestLoss() const
{
    return *std::min_element(std::begin(SPACES), std::end(SPACES),
                             [this](Space one, Space other) { return spaces[one].lossTime < spaces[other].lossTime; });
}

std::pair<Time, Space> Recovery::probeTime(const Stage& stage) const
{
    const auto timeout = [this](Space space) {
        constexpr int MOST_DOUBLINGS = 20;
        const Duration once = control.roundTrip.probeTimeout(space == APPLICATION ? MAX_ACK_DELAY : Duration{});
        const Duration longest = std::chrono::seconds(60);
        return std::min(std::min(once, longest) * (1 << std::min(backOffs, MOST_DOUBLINGS)), longest);
    };
    std::pair earliest(Time::max(), INITIAL);
    for (const Space space : SPACES)
        if (spaces[space].awaited > 0 && (space != APPLICATION || stage.isConfirmed))
            earliest = std::min(earliest, {spaces[space].lastAwaitedAt + timeout(space), space});
    if (earliest.first == Time::max() && stage.probesAnyway)
        return {lastActiveAt + timeout(*stage.probesAnyway), *stage.probesAnyway};
    return earliest;
}

Time Recovery::deadline(const Stage& stage) const
{
    const Time lossTime = spaces[spaceWithEarliestLoss()].lossTime;
    return lossTime != Time::max() ? lossTime : probeTime(stage).first;
}

std::optional<Space> Recovery::onTimeout(Time now, const Stage& stage)
{
    if (const Space space = spaceWithEarliestLoss(); spaces[space].lossTime != Time::max()) {
        detectLosses(now, space);
        return std::nullopt;
    }
    const Space space = probeTime(stage).second;
    backOffs++;
    if (space == APPLICATION) // A gap in the numbers makes the peer answer at once.
        onSent(now, space, {}, 0, false);
    return space;
}

bool Recovery::giveUpOldest(Space space)
{
    History& history = spaces[space];
    const auto oldest = std::find_if(history.sent.begin(), history.sent.end(), isAwaited);
    if (oldest == history.sent.end())
        return false;
    control.forget(*oldest);
    listener.onLost(space, history.settle(*oldest));
    history.trim();
    return true;
}

// Starting anew

void Recovery::discard(Space space)
{
    for (const SentPacket& packet : spaces[space].sent)
        control.forget(packet);
    spaces[space] = {};
    backOffs = 0;
}

void Recovery::changePath(SendControl newControl)
{
    History& history = spaces[APPLICATION];
    for (SentPacket& packet : history.sent)
        if (!packet.isSettled)
            listener.onLost(APPLICATION, history.settle(packet));
    history.trim();
    history.lossTime = Time::max();
    control = std::move(newControl);
    backOffs = 0;
    unansweredSince.reset();
}

} // namespace tunnelsim::protocol::quic
