#pragma once

#include "tunnelsim/congestion/CongestionController.h"

#include <algorithm>
#include <limits>

namespace tunnelsim::protocol {

/// What Reno has in common with controllers such as CUBIC: slow start (RFC 5681), bringing the window down during a
/// recovery, and undoing that. The window grows only while it is used, and decays after a silence (RFC 2861), because a
/// tunnel's sender is often limited by what the layer above hands it.
///
/// A subclass says how far the window falls and how it grows afterwards. Both are in packets, as in those RFCs.
class LossBasedController : public CongestionController {
  public:
    explicit LossBasedController(const ControllerSetup& setup);

    int64_t window() const override { return cwnd * packetBytes; }
    std::optional<int64_t> slowStartThreshold() const override;

    void onSent(const SenderState& sender, int64_t bytes) override;
    void onBurstEnded(const SenderState& sender, const WindowUse& use) override;
    void onRestart(const SenderState& sender, Duration idle) override;
    void onAck(const SenderState& sender, const AckReport& ack) override;
    void onCongestion(const SenderState& sender, CongestionSign sign) override;
    void onTimeout(const SenderState& sender, bool isNewCongestion) override;
    void onRecovered(const SenderState& sender) override;
    void onUndo(const SenderState& sender) override;
    void onPacketBytesChanged(int64_t newBytes) override { packetBytes = newBytes; }

  protected:
    /// The new threshold, for congestion that was met with a window of `packets`.
    virtual int thresholdAfterCongestion(const SenderState& sender, int packets) = 0;
    /// What to add to a window of `packets` after slow start, now that `delivered` more have arrived.
    virtual int growth(const SenderState& sender, int packets, int delivered) = 0;

    /// A growth() of one packet for every `cost` that arrive.
    int onePacketFor(int cost, int delivered);
    int windowPackets() const { return cwnd; }
    bool isInSlowStart() const { return cwnd < ssthresh; }
    /// For a controller that can tell before the first loss that the path is full.
    void leaveSlowStart() { ssthresh = std::min(ssthresh, cwnd); }

  private:
    static constexpr int NO_THRESHOLD = std::numeric_limits<int>::max();

    void grow(const SenderState& sender, int delivered);
    void lowerThreshold(const SenderState& sender);
    bool isLimiting() const;
    int thresholdThatRemembersWindow() const;
    int packetsIn(int64_t bytes) const;
    int takeWholePackets(int64_t& bytes) const;

    int64_t packetBytes;
    int initialWindow;
    int cwnd;
    int ssthresh = NO_THRESHOLD;
    int growthCredit = 0;
    /// Bytes that do not yet add up to a packet.
    int64_t sentRemainder = 0;
    int64_t deliveredRemainder = 0;

    RateReduction reduction;
    bool isReducing = false;
    CongestionSign reducesFor = CongestionSign::Loss;
    int cwndBeforeCongestion = 0;
    int ssthreshBeforeCongestion = 0;

    bool filledThisRound = false;
    int peakThisRound = 0;
    int64_t roundEnd = 0;
    int peakSinceValidation = 0;
    Time validatedAt;
};

} // namespace tunnelsim::protocol
