#include "tunnelsim/congestion/bbr/PolicerDetector.h"

#include <algorithm>
#include <cmath>

namespace tunnelsim::protocol {

void PolicerDetector::observe(const Observation& seen, int64_t packetBytes)
{
    constexpr int FEWEST_ROUNDS = 4;
    constexpr int MOST_ROUNDS = 16;
    constexpr double HEAVY_LOSS = 50.0 / 256;
    constexpr double NEGLIGIBLE_BYTES_PER_SECOND = 500;

    // A spell starts and ends with a loss, since only then is a policer's bucket known to be empty.
    if (!spellStart && !seen.showsLoss)
        return;
    const Observation start = spellStart.value_or(seen);
    spellStart = start;
    rounds += seen.startsRound ? 1 : 0;
    if (seen.isAppLimited || rounds > MOST_ROUNDS) {
        forget();
        return;
    }
    const auto delivered = static_cast<double>(seen.delivered - start.delivered);
    const bool isHeavy = delivered > 0 && static_cast<double>(seen.lost - start.lost) >= HEAVY_LOSS * delivered;
    if (rounds < FEWEST_ROUNDS || !seen.showsLoss || !isHeavy || seen.now - start.now < std::chrono::milliseconds(1))
        return;

    const double rate = delivered / inSeconds(seen.now - start.now);
    const double earlier = lastRate.value_or(0);
    isPoliced = lastRate && std::abs(rate - earlier) <=
                                std::max(earlier / 8, NEGLIGIBLE_BYTES_PER_SECOND / static_cast<double>(packetBytes));
    lastRate = isPoliced ? (rate + earlier) / 2 : rate;
    spellStart = seen;
    rounds = 0;
}

bool PolicerDetector::endsWithThisRound()
{
    constexpr int POLICED_ROUNDS = 48;
    if (++rounds < POLICED_ROUNDS)
        return false;
    forget();
    return true;
}

} // namespace tunnelsim::protocol
