#pragma once

#include "tunnelsim/congestion/CongestionController.h"
#include "tunnelsim/congestion/bbr/AckBunching.h"
#include "tunnelsim/congestion/bbr/PolicerDetector.h"
#include "tunnelsim/congestion/bbr/RecentMaximum.h"

namespace tunnelsim::protocol {

/// BBR's first version, as in Linux 6.12 (Cardwell et al., "BBR: congestion-based congestion control"). It paces at
/// the highest recent delivery rate, and keeps up to twice that rate's worth of the shortest recent round trip in
/// flight. A loss slows it only while it is being repaired, and an ECN mark not at all. It counts in packets.
class Bbr : public CongestionController {
  public:
    explicit Bbr(const ControllerSetup& setup);

    int64_t window() const override { return cwnd * packetBytes; }
    std::optional<double> pacingRate() const override { return bytesPerSecond; }
    int smallestBurst() const override;
    int bufferedWindows() const override { return 3; }
    bool isHoldingBack() const override { return mode == Mode::ProbeRtt || hasJustProbedRtt; }

    void onSent(const SenderState& sender, int64_t bytes) override;
    void onAck(const SenderState& sender, const AckReport& ack) override;
    void onLost(const SenderState& sender, int64_t bytes) override;
    void onCongestion(const SenderState& sender, CongestionSign sign) override;
    void onTimeout(const SenderState& sender, bool isNewCongestion) override;
    void onRecovered(const SenderState& sender) override;
    void onUndo(const SenderState& sender) override;
    void onPacketBytesChanged(int64_t newBytes) override { packetBytes = newBytes; }

  private:
    enum class Mode { Startup, Drain, ProbeBandwidth, ProbeRtt };
    enum class Repair { None, Fast, AfterTimeout };

    void measureBandwidth(const SenderState& sender, const AckReport& ack, const RateSample& sample);
    void watchForPolicer(Time now, bool showsLoss, bool isAppLimited);
    void measureRtt(const SenderState& sender, const AckReport& ack);
    double bandwidth() const { return policer.policedRate().value_or(recentBandwidth.value()); }

    void followStartup(const SenderState& sender, const AckReport& ack);
    void followCycle(const SenderState& sender, const AckReport& ack);
    void followRttProbe(const SenderState& sender);
    void endRttProbeIfDue(Time now);
    void startCycle(Time now);
    void startRound() { roundEndsAfter = delivered; }

    double gainOfMode() const;
    void startPacing(Duration rtt);
    void pace(double gain, double packetsPerSecond);
    void setWindow(const SenderState& sender, const AckReport& ack);
    void rememberWindow();
    int burst() const;
    int pipe(double gain, double packetsPerSecond) const;
    int withHeadroom(int packets) const;
    int inNetworkAtNextDeparture(const SenderState& sender, int64_t inFlightBytes) const;
    int packetsIn(int64_t bytes) const { return static_cast<int>((bytes + packetBytes - 1) / packetBytes); }

    int64_t packetBytes;
    int initialWindow;
    std::function<int(int)> randomBelow;
    int cwnd;
    double bytesPerSecond = 0;
    double pacingGain = 1;

    // What it knows of the path.
    RecentMaximum recentBandwidth{10};
    std::optional<Duration> minRtt;
    Time minRttAt;
    AckBunching bunching;
    PolicerDetector policer;
    int64_t delivered = 0;
    int64_t lost = 0;
    int64_t round = 0;
    int64_t roundEndsAfter = 0;
    bool isRoundStart = false;

    Mode mode = Mode::Startup;
    double startupBandwidth = 0;
    int roundsWithoutGrowth = 0;
    bool hasFilledPipe = false;
    int phase = 0;
    Time phaseStart{};
    std::optional<Time> rttProbeEnd;
    bool rttProbeHadItsRound = false;
    bool hasJustProbedRtt = false;
    bool isRestarting = false;

    Repair repair = Repair::None;
    Repair repairAtLastAck = Repair::None;
    /// In the first round of a fast recovery, a packet leaves only for one that has arrived.
    bool conservesPackets = false;
    int rememberedWindow = 0;
};

} // namespace tunnelsim::protocol
