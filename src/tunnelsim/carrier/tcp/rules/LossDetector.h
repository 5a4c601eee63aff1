#pragma once

#include "tunnelsim/carrier/tcp/rules/RtoEstimator.h"
#include "tunnelsim/carrier/tcp/rules/Scoreboard.h"

namespace tunnelsim::protocol {

/// Segments that must arrive above a hole before the hole counts as a loss (RFC 5681).
constexpr int DUP_THRESHOLD = 3;

/// Decides which segments on the scoreboard are lost.
class LossDetector {
  public:
    virtual ~LossDetector() = default;

    virtual void onDelivered(Time now, const SentSegment& segment, const RtoEstimator& rtt) = 0;
    /// Marks losses. Returns when to call again even if no ACK arrives.
    virtual std::optional<Time> detect(Time now, Scoreboard& scoreboard, const RtoEstimator& rtt, bool recovering) = 0;
    /// Marks what a retransmission timeout shows to be lost: always the first segment.
    virtual void onTimeout(Time now, Scoreboard& scoreboard) = 0;
};

/// By time: a segment is lost once one sent after it has arrived (RFC 8985). Finds lost retransmissions too.
class RackDetector : public LossDetector {
  public:
    void onDelivered(Time now, const SentSegment& segment, const RtoEstimator& rtt) override;
    std::optional<Time> detect(Time now, Scoreboard& scoreboard, const RtoEstimator& rtt, bool recovering) override;
    void onTimeout(Time now, Scoreboard& scoreboard) override;

  private:
    int64_t newestSerial = 0;
    Duration latestRtt{};
    int64_t highestDelivered = 0;
    bool reorderingSeen = false;
};

/// By count: three SACKed segments above (RFC 6675) or, without SACK, three duplicate ACKs and partial ACKs
/// (RFC 6582). A lost retransmission costs a timeout.
class DupThresholdDetector : public LossDetector {
  public:
    explicit DupThresholdDetector(bool sackEnabled) : sackEnabled(sackEnabled) {}

    void onDelivered(Time now, const SentSegment& segment, const RtoEstimator& rtt) override;
    std::optional<Time> detect(Time now, Scoreboard& scoreboard, const RtoEstimator& rtt, bool recovering) override;
    void onTimeout(Time now, Scoreboard& scoreboard) override;

  private:
    bool sackEnabled;
    std::set<int64_t> highestDeliveredStarts;
    int64_t judgedUpTo = 0;
};

} // namespace tunnelsim::protocol
