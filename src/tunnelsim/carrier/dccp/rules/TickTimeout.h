#pragma once

#include "tunnelsim/protocol/Time.h"

#include <algorithm>
#include <cstdint>

namespace tunnelsim::protocol::dccp {

constexpr Duration TICK = std::chrono::milliseconds(4);
constexpr Duration FIRST_TIMEOUT = std::chrono::seconds(3);
constexpr Duration LONGEST_TIMEOUT = std::chrono::seconds(64);

/// CCID 2's round trip and timeout, in ticks of Linux's clock. The formula is that of its TCP. But no minimum hides
/// the rounding here, which is all the margin that a steady path gets, so TCP's RtoEstimator cannot stand in.
class TickTimeout {
  public:
    explicit TickTimeout(Duration leastMargin) : leastMargin(leastMargin / TICK) {}

    /// A sample ends the back-off. `acknowledged` and `sent` are the greatest numbers, which delimit round trips.
    void onSample(int64_t roundTrip, int64_t acknowledged, int64_t sent)
    {
        roundTrip = std::max<int64_t>(roundTrip, 1);
        if (eightMeans == 0) {
            eightMeans = 8 * roundTrip;
            fourDeviations = 2 * roundTrip;
            roundEnd = sent;
            roundMargin = leastMargin;
        }
        else {
            const int64_t error = roundTrip - eightMeans / 8;
            const int64_t excess = std::abs(error) - fourDeviations / 4;
            eightMeans += error;
            // A round trip that falls is little reason to wait longer.
            fourDeviations += error < 0 && excess > 0 ? excess / 8 : excess;
        }
        roundMargin = std::max(roundMargin, fourDeviations);
        margin = std::max(margin, roundMargin);
        if (acknowledged > roundEnd) {
            margin -= (margin - roundMargin) / 4;
            roundEnd = sent;
            roundMargin = leastMargin;
        }
        timeout = std::min(eightMeans / 8 + margin, LONGEST_TIMEOUT / TICK);
    }

    void backOff() { timeout = std::min(2 * timeout, LONGEST_TIMEOUT / TICK); }
    int64_t ticks() const { return timeout; }
    Duration smoothed() const { return eightMeans * TICK / 8; }

  private:
    int64_t leastMargin;
    int64_t timeout = FIRST_TIMEOUT / TICK;
    int64_t eightMeans = 0;
    int64_t fourDeviations = 0;
    /// The largest recent value of `fourDeviations`, and that of this round trip.
    int64_t margin = 0;
    int64_t roundMargin = 0;
    int64_t roundEnd = 0;
};

} // namespace tunnelsim::protocol::dccp
