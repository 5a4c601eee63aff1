#pragma once

#include "tunnelsim/protocol/Time.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace tunnelsim::protocol {

/// A value that changes in steps, and starts again after `period`.
class Steps {
  public:
    struct Step {
        Time from;
        double value;
    };

    /// The times rise, and are below `period`.
    Steps(std::vector<Step> steps, Duration period);

    /// `before` holds until the first step of each period.
    double at(Time time, double before) const;
    /// When the value, as a rate per second, has added up to `amount`. It must be above 0 at some time.
    Time whenSummed(Time start, double amount, double before) const;

  private:
    std::vector<Step>::const_iterator nextAfter(Duration phase) const;

    std::vector<Step> steps;
    Duration period;
};

/// Mahimahi's link: at each of these times it can deliver one full frame's bytes. They may belong to several frames,
/// and those that find none waiting are wasted. It starts again at the last time.
class DeliveryOpportunities {
  public:
    static constexpr int64_t BYTES = 1514;

    /// The times do not fall, and the last is above 0.
    explicit DeliveryOpportunities(std::vector<Time> times);

    /// When the last byte of a frame that is offered now has been delivered.
    Time take(Time now, int64_t bytes);

  private:
    Time timeOf(int64_t opportunity) const;

    std::vector<Time> times;
    /// Counted through all repetitions.
    int64_t current = 0;
    int64_t bytesLeft = BYTES;
};

/// What a trace says about one direction of a link.
struct LinkTrace {
    std::optional<Steps> bitsPerSecond;
    std::optional<Steps> delaySeconds;
    std::optional<Steps> lossRate;
    std::optional<DeliveryOpportunities> opportunities;

    bool decidesRate() const { return bitsPerSecond || opportunities; }
};

} // namespace tunnelsim::protocol
