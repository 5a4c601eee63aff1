#pragma once

#include "tunnelsim/carrier/tcp/rules/TcpSettings.h"

#include <optional>

namespace tunnelsim::protocol {

/// Round-trip estimate and retransmission timeout (RFC 6298).
class RtoEstimator {
  public:
    explicit RtoEstimator(const TcpSettings& settings) : settings(settings) {}

    /// A sample ends the back-off. `acknowledged` and `sent` are the sender's offsets, which delimit round trips.
    /// `shortest` is for the minimum, if the ACK covered several segments.
    void onSample(Duration rtt, int64_t acknowledged, int64_t sent, std::optional<Duration> shortest = {});
    void backOff() { backoffs++; }

    Duration timeout() const { return timeoutAfter(backoffs); }
    Duration timeoutAfter(int doublings) const;
    bool hasSample() const { return sampled; }
    Duration smoothed() const { return srtt; }
    Duration minimum() const { return minRtt; }

  private:
    void updateMargin(bool roundEnded);

    TcpSettings settings;
    bool sampled = false;
    int backoffs = 0;
    Duration srtt{};
    Duration rttvar{};
    Duration minRtt{};

    // Linux adds to srtt the largest recent deviation, never less than minRto.
    Duration margin{};
    Duration roundMargin{};
    int64_t roundEnd = 0;
};

} // namespace tunnelsim::protocol
