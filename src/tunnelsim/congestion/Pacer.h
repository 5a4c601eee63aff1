#pragma once

#include "tunnelsim/protocol/Time.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>

namespace tunnelsim::protocol {

/// Spaces packets at a controller's pacing rate. As on Linux, a packet that leaves late shortens the gap after it by up
/// to a half, so a pause is followed by no burst.
class Pacer {
  public:
    /// The earliest time for the next packet. Without a rate, that is when the last one left.
    Time nextDeparture() const { return next; }

    void onSent(Time now, int64_t bytes, std::optional<double> bytesPerSecond)
    {
        const Duration lateness = std::max(now - next, Duration{});
        next += lateness;
        if (!bytesPerSecond)
            return;
        if (!(*bytesPerSecond > 0))
            throw std::invalid_argument("A congestion controller's pacing rate must be above zero");
        const auto gap =
            std::chrono::round<Duration>(std::chrono::duration<double>(static_cast<double>(bytes) / *bytesPerSecond));
        next += gap - std::min(gap / 2, lateness);
    }

    /// Lets the next packet leave at once.
    void release() { next = {}; }

  private:
    Time next{};
};

} // namespace tunnelsim::protocol
