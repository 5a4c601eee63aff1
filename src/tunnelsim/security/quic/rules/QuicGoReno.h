#pragma once

#include "tunnelsim/congestion/CongestionController.h"

#include <limits>

namespace tunnelsim::protocol::quic {

/// The controller of quic-go: Reno that starts with 32 packets, falls to 70% at once, and leaves slow start when the
/// round trip rises. It counts packets of any length alike, and no timeout lowers its window.
class QuicGoReno : public CongestionController {
  public:
    explicit QuicGoReno(int64_t packetBytes) : packetBytes(packetBytes), bytes(32 * packetBytes) {}

    int64_t window() const override { return bytes; }
    std::optional<int64_t> slowStartThreshold() const override { return threshold; }

    void onAck(const SenderState& sender, const AckReport& ack) override;
    void onCongestion(const SenderState& sender, CongestionSign sign) override;
    void onRecovered(const SenderState& /*sender*/) override { isRecovering = false; }
    void onPacketBytesChanged(int64_t newBytes) override { packetBytes = newBytes; }

  private:
    bool isInSlowStart() const { return !threshold || bytes < *threshold; }
    bool isLimiting(int64_t inFlightBytes) const;
    void watchDelay(const SenderState& sender, Duration rtt);

    int64_t packetBytes;
    int64_t bytes;
    std::optional<int64_t> threshold;
    int64_t growthCredit = 0;
    bool isRecovering = false;

    /// No value between two rounds.
    std::optional<int64_t> roundEnd;
    int samples = 0;
    Duration leastOfRound{};
    bool delayHasRisen = false;
};

} // namespace tunnelsim::protocol::quic
