#pragma once

#include "tunnelsim/protocol/Time.h"

#include <algorithm>
#include <cstdint>

namespace tunnelsim::protocol {

// With segmentation offload, Linux hands a device several segments as one packet, which is cut up later. They leave
// at the same instant, and the last one asks the receiver for a prompt ACK. TUN and WireGuard devices get such bursts.

constexpr int64_t LARGEST_BURST_BYTES = 65536;

/// A burst holds a millisecond's worth of the rate, and more on a path that is shorter than a few milliseconds.
inline int burstSegments(double bytesPerSecond, Duration minRtt, int64_t mss, int smallest)
{
    const int64_t halvings = std::min<int64_t>(minRtt / std::chrono::microseconds(512), 32);
    const auto perMillisecond = static_cast<int64_t>(std::min(bytesPerSecond / 1024, 1e9));
    const int64_t bytes = std::min(perMillisecond + (LARGEST_BURST_BYTES >> halvings), LARGEST_BURST_BYTES);
    return std::max(static_cast<int>(bytes / mss), smallest);
}

/// What a sender with more than one segment to send knows about its next burst.
struct BurstProspect {
    /// What the congestion window and the peer's window allow now, and what they allow in all.
    int64_t roomBytes = 0;
    int64_t windowBytes = 0;
    int64_t fullBurstBytes = 0;
    Duration sinceLastDeparture{};
    Duration untilNextAck{};
    Duration smoothedRtt{};

    /// A small burst waits for an ACK that is about to make room for a larger one.
    bool isWorthDeferring() const
    {
        constexpr Duration MOMENT = std::chrono::milliseconds(1);
        return sinceLastDeparture <= MOMENT && roomBytes < std::min(fullBurstBytes, windowBytes / 3) &&
               untilNextAck <= std::min(smoothedRtt / 2, MOMENT);
    }
};

} // namespace tunnelsim::protocol
