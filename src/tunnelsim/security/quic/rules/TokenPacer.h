#pragma once

#include "tunnelsim/security/quic/rules/RoundTrip.h"

#include <cmath>

namespace tunnelsim::protocol::quic {

/// Paces as quic-go does: a bucket that fills at the rate, and holds ten packets or what 2 ms bring. A program cannot
/// sleep for less than a millisecond, so it sends small bursts.
class TokenPacer {
  public:
    bool allows(Time now, double bytesPerSecond, int packetBytes) const
    {
        return budget(now, bytesPerSecond, packetBytes) >= packetBytes;
    }

    Time nextDeparture(double bytesPerSecond, int packetBytes) const
    {
        const std::chrono::duration<double> wait((packetBytes - left) / bytesPerSecond);
        return lastSentAt + std::max(std::chrono::ceil<Duration>(wait) + Duration(1), GRANULARITY);
    }

    void onSent(Time now, int bytes, double bytesPerSecond, int packetBytes)
    {
        left = std::max(budget(now, bytesPerSecond, packetBytes) - bytes, 0.0);
        lastSentAt = now;
    }

  private:
    double budget(Time now, double bytesPerSecond, int packetBytes) const
    {
        const double capacity = std::max(10.0 * packetBytes, bytesPerSecond * inSeconds(2 * GRANULARITY));
        return std::min(capacity, left + bytesPerSecond * inSeconds(now - lastSentAt));
    }

    double left = INFINITY;
    Time lastSentAt{};
};

} // namespace tunnelsim::protocol::quic
