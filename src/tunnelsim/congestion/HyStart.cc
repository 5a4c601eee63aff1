#include "tunnelsim/congestion/HyStart.h"

#include <algorithm>

namespace tunnelsim::protocol {

using namespace std::chrono_literals;

bool HyStart::findsPathFull(const SenderState& sender, int windowPackets, Duration rtt, Duration minRtt)
{
    constexpr int SMALLEST_WINDOW = 16;
    if (hasFound)
        return false;
    if (sender.acknowledgedUpTo > roundEnd)
        startRound(sender.now, sender.sentUpTo);
    hasFound = windowPackets >= SMALLEST_WINDOW && (trainIsLong(sender.now, minRtt) || delayHasRisen(rtt, minRtt));
    return hasFound;
}

void HyStart::startRound(Time now, int64_t sentUpTo)
{
    roundEnd = sentUpTo;
    roundStart = trainEnd = now;
    roundMinRtt = Duration::max();
    samples = 0;
}

bool HyStart::trainIsLong(Time now, Duration minRtt)
{
    constexpr Duration LONGEST_GAP = 2ms;
    // A receiver that joins packets acknowledges a little late.
    constexpr Duration ALLOWANCE = 1ms;
    if (now - trainEnd > LONGEST_GAP)
        return false;
    trainEnd = now;
    return trainEnd - roundStart > (minRtt + ALLOWANCE) / 2;
}

bool HyStart::delayHasRisen(Duration rtt, Duration minRtt)
{
    constexpr int SAMPLES_BEFORE_VERDICT = 8;
    roundMinRtt = std::min(roundMinRtt, rtt);
    return ++samples > SAMPLES_BEFORE_VERDICT && roundMinRtt > minRtt + std::clamp<Duration>(minRtt / 8, 4ms, 16ms);
}

} // namespace tunnelsim::protocol
