#include "tunnelsim/carrier/tcp/rules/LossDetector.h"

#include <algorithm>

namespace tunnelsim::protocol {

void RackDetector::onDelivered(Time now, const SentSegment& segment, const RtoEstimator& rtt)
{
    if (segment.range.end > highestDelivered)
        highestDelivered = segment.range.end;
    else if (!segment.retransmitted)
        reorderingSeen = true;

    const Duration sample = now - segment.sentAt;
    // Faster than any round trip: the ACK is for an earlier transmission.
    if (segment.retransmitted && std::max(sample, SHORTEST_RTT) < rtt.minimum())
        return;
    latestRtt = sample;
    newestSerial = std::max(newestSerial, segment.serial);
}

std::optional<Time> RackDetector::detect(Time now, Scoreboard& scoreboard, const RtoEstimator& rtt, bool recovering)
{
    const bool lossIsLikely = !reorderingSeen && (recovering || scoreboard.sacked() >= DUP_THRESHOLD);
    const Duration reorderingWindow =
        lossIsLikely ? Duration{} : std::min(rtt.minimum() / 4 / SHORTEST_RTT * SHORTEST_RTT, rtt.smoothed());
    while (const SentSegment *segment = scoreboard.oldestInFlight()) {
        if (segment->serial >= newestSerial)
            break;
        // One timer is to settle all the segments that are in doubt.
        if (segment->sentAt + latestRtt + reorderingWindow > now)
            return scoreboard.latestInFlightBefore(newestSerial) + latestRtt + reorderingWindow;
        scoreboard.markLost(*segment);
    }
    return std::nullopt;
}

void RackDetector::onTimeout(Time now, Scoreboard& scoreboard)
{
    scoreboard.markLost(scoreboard.all().front());
    // RFC 8985, section 6.3: segments younger than a round trip may still arrive.
    while (const SentSegment *segment = scoreboard.oldestInFlight()) {
        if (segment->sentAt + latestRtt > now)
            break;
        scoreboard.markLost(*segment);
    }
}

void DupThresholdDetector::onDelivered(Time /*now*/, const SentSegment& segment, const RtoEstimator& /*rtt*/)
{
    highestDeliveredStarts.insert(segment.range.start);
    if (highestDeliveredStarts.size() > DUP_THRESHOLD)
        highestDeliveredStarts.erase(highestDeliveredStarts.begin());
}

std::optional<Time> DupThresholdDetector::detect(Time /*now*/, Scoreboard& scoreboard, const RtoEstimator& /*rtt*/,
                                                 bool recovering)
{
    if (scoreboard.empty())
        return std::nullopt;
    if (!sackEnabled) {
        const SentSegment& first = scoreboard.all().front();
        if (!first.retransmitted && (recovering || scoreboard.sacked() >= DUP_THRESHOLD))
            scoreboard.markLost(first);
    }
    else if (scoreboard.sacked() >= DUP_THRESHOLD) {
        const int64_t lostBelow = *highestDeliveredStarts.begin();
        while (const SentSegment *segment = scoreboard.segmentAfter(judgedUpTo)) {
            if (segment->range.end > lostBelow)
                break;
            if (!segment->retransmitted)
                scoreboard.markLost(*segment);
            judgedUpTo = segment->range.end;
        }
    }
    return std::nullopt;
}

void DupThresholdDetector::onTimeout(Time /*now*/, Scoreboard& scoreboard)
{
    scoreboard.forgetDuplicateAcks();
    for (const SentSegment& segment : scoreboard.all())
        scoreboard.markLost(segment);
}

} // namespace tunnelsim::protocol
