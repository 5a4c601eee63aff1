#include "tunnelsim/security/quic/rules/AckTracker.h"

namespace tunnelsim::protocol::quic {

void AckTracker::onPacket(Time now, const Packet& packet, Ecn ecn)
{
    arrived.insert({packet.number, packet.number + 1});
    if (packet.number > largestArrived) {
        largestArrived = packet.number;
        largestArrivedAt = now;
    }
    capable += ecn == Ecn::Ect0 ? 1 : 0;
    marked += ecn == Ecn::Ce ? 1 : 0;
    if (!packet.elicitsAck())
        return;
    const bool fillsGap = packet.number < largestReported;
    const bool leavesGap = largestReported >= 0 && arrived.rangeAt(largestArrived)->start > largestReported + 1;
    const bool isUrgent = ++unreported >= 2 || !delaysAcks || fillsGap || leavesGap || ecn == Ecn::Ce;
    dueAt = std::min(dueAt, isUrgent ? now : now + MAX_ACK_DELAY);
}

void AckTracker::forgetUpTo(int64_t number)
{
    forgottenBelow = std::max(forgottenBelow, number + 1);
    arrived.eraseBelow(forgottenBelow);
}

std::optional<Ack> AckTracker::take(Time now, bool isFree)
{
    constexpr size_t MOST_RANGES = 64;
    if (unreported == 0 || (!isFree && now < dueAt))
        return std::nullopt;
    unreported = 0;
    dueAt = Time::max();
    if (arrived.empty())
        return std::nullopt;
    largestReported = largestArrived;
    Ack ack{{}, now - largestArrivedAt, capable, marked};
    const std::map<int64_t, int64_t>& ranges = arrived.endsByStart();
    for (auto range = ranges.rbegin(); range != ranges.rend() && ack.ranges.size() < MOST_RANGES; ++range)
        ack.ranges.push_back({range->first, range->second});
    return ack;
}

} // namespace tunnelsim::protocol::quic
