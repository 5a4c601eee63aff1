#pragma once

#include "tunnelsim/congestion/DeliveryRate.h"

#include <algorithm>

namespace tunnelsim::protocol::quic {

constexpr Duration GRANULARITY = std::chrono::milliseconds(1);

/// RFC 9002, section 5. The first guess is quic-go's.
struct RoundTrip {
    static constexpr Duration FIRST_GUESS = std::chrono::milliseconds(100);

    void onSample(Duration measured, Duration ackDelay)
    {
        measured = std::max(measured, SHORTEST_RTT);
        least = isMeasured ? std::min(least, measured) : measured;
        latest = measured - least >= ackDelay ? measured - ackDelay : measured;
        variation = isMeasured ? (3 * variation + std::chrono::abs(smoothed - latest)) / 4 : latest / 2;
        smoothed = isMeasured ? (7 * smoothed + latest) / 8 : latest;
        isMeasured = true;
    }

    /// Before any back-off. `ackDelay` is what the peer may add.
    Duration probeTimeout(Duration ackDelay) const
    {
        return isMeasured ? smoothed + std::max(4 * variation, GRANULARITY) + ackDelay : 2 * FIRST_GUESS;
    }

    Duration lossDelay() const { return std::max(std::max(latest, smoothed) * 9 / 8, GRANULARITY); }

    bool isMeasured = false;
    Duration least = FIRST_GUESS;
    Duration latest = FIRST_GUESS;
    Duration smoothed = FIRST_GUESS;
    Duration variation{};
};

} // namespace tunnelsim::protocol::quic
