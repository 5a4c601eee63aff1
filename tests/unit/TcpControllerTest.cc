// What TCP's sender tells a congestion controller, and how it obeys one.

#include "TcpPair.h"

#include <gtest/gtest.h>

#include <utility>

namespace tunnelsim::protocol {
namespace {

/// The window and the rate that a test sets, and what the sender reported.
struct Script {
    int64_t window = 40 * MSS;
    std::optional<double> rate;
    std::vector<AckReport> acks;
    std::string recoveries;
    int64_t sentBytes = 0;
    int64_t lostBytes = 0;
};

class Scripted : public CongestionController {
  public:
    explicit Scripted(Script& script) : script(script) {}

    int64_t window() const override { return script.window; }
    std::optional<double> pacingRate() const override { return script.rate; }
    void onAck(const SenderState& /*sender*/, const AckReport& ack) override { script.acks.push_back(ack); }
    void onSent(const SenderState& /*sender*/, int64_t bytes) override { script.sentBytes += bytes; }
    void onLost(const SenderState& /*sender*/, int64_t bytes) override { script.lostBytes += bytes; }
    void onCongestion(const SenderState& /*sender*/, CongestionSign /*sign*/) override { script.recoveries += "loss "; }
    void onTimeout(const SenderState& /*sender*/, bool isNew) override
    {
        script.recoveries += isNew ? "timeout " : "again ";
    }
    void onRecovered(const SenderState& /*sender*/) override { script.recoveries += "recovered "; }
    void onUndo(const SenderState& /*sender*/) override { script.recoveries += "undo "; }

  private:
    Script& script;
};

struct TcpController : testing::Test {
    TcpPair makePair(bool sack = true)
    {
        return TcpPair({}, sack, WINDOW, [this](const ControllerSetup&) { return std::make_unique<Scripted>(script); });
    }

    std::vector<RateSample> takeSamples()
    {
        std::vector<RateSample> samples;
        for (const AckReport& ack : std::exchange(script.acks, {}))
            if (ack.rate)
                samples.push_back(*ack.rate);
        return samples;
    }

    Script script;
    TcpPair pair = makePair();
};

TEST_F(TcpController, WindowLimitsWhatIsInFlightButNeverToNothing)
{
    script.window = 0;
    pair.write(100 * MSS);
    EXPECT_EQ(pair.sent.size(), 1U);
    script.window = 7 * MSS + MSS / 2;
    pair.pump();
    EXPECT_EQ(pair.sent.size(), 7U);
}

TEST_F(TcpController, PacingSpacesNewAndRepeatedSegmentsExactly)
{
    script.rate = 1000.0 * MSS / 7;
    pair.loseFirstCopyOf(30 * MSS);
    pair.write(100 * MSS);
    pair.runFor(10s);
    EXPECT_TRUE(pair.sender.stream().allAcknowledged());
    ASSERT_EQ(pair.sent.size(), 101U);
    // The first ten leave at once.
    for (size_t i = 0; i < pair.sent.size(); i++)
        EXPECT_EQ(pair.sent[i].first, 1s + std::max(static_cast<int>(i) - 9, 0) * 7ms);
    EXPECT_EQ(pair.sender.deadline(), std::nullopt);
}

TEST_F(TcpController, PauseLongerThanATimeoutIsNotTakenForAClosedWindow)
{
    script.rate = MSS / 5.0;
    pair.write(12 * MSS);
    pair.runFor(60s);
    ASSERT_EQ(pair.sent.size(), 12U);
    EXPECT_EQ(pair.sent.back().first, 11s);
}

TEST_F(TcpController, SamplesShowTheRateOfTheBottleneck)
{
    const Bottleneck link(pair);
    pair.write(2000 * MSS);
    pair.runFor(1s);
    for (const RateSample& sample : takeSamples())
        EXPECT_LE(sample.bytesPerSecond(), Bottleneck::RATE * 1.001);
    pair.runFor(3s);
    const std::vector<RateSample> samples = takeSamples();
    ASSERT_GT(samples.size(), 200U);
    for (const RateSample& sample : samples) {
        EXPECT_NEAR(sample.bytesPerSecond(), Bottleneck::RATE, 1);
        EXPECT_FALSE(sample.isAppLimited);
    }
}

TEST_F(TcpController, SamplesAreAppLimitedUntilTheWriterKeepsUp)
{
    const Bottleneck link(pair);
    pair.pump();
    for (int writes = 0; writes < 100; writes++) {
        pair.write(MSS);
        pair.runFor(20ms);
    }
    const std::vector<RateSample> slow = takeSamples();
    ASSERT_GT(slow.size(), 40U);
    for (const RateSample& sample : slow)
        EXPECT_TRUE(sample.isAppLimited);
    EXPECT_NEAR(slow.back().bytesPerSecond(), 50 * MSS, 1);

    pair.write(2000 * MSS);
    pair.runFor(1s);
    const std::vector<RateSample> fast = takeSamples();
    EXPECT_TRUE(fast.front().isAppLimited);
    EXPECT_FALSE(fast.back().isAppLimited);
}

TEST_F(TcpController, EachSegmentIsReportedOnceAndALossAsOneRecovery)
{
    for (const bool sack : {true, false}) {
        script = {};
        TcpPair lossy = makePair(sack);
        lossy.loseFirstCopyOf(30 * MSS);
        lossy.write(200 * MSS);
        lossy.runFor(10s);
        int64_t delivered = 0;
        int64_t lost = 0;
        for (const AckReport& ack : script.acks) {
            delivered += ack.deliveredBytes;
            lost += ack.lostBytes;
        }
        EXPECT_EQ(delivered, 200 * MSS);
        EXPECT_EQ(lost, MSS);
        EXPECT_EQ(script.acks.front().rtt, 100ms);
        EXPECT_EQ(script.recoveries, "loss recovered ");
    }
}

TEST_F(TcpController, EveryRetransmissionWasReportedAsALoss)
{
    // Every ninth segment is lost, and so is all that leaves during an outage, which only a timeout can find.
    int segments = 0;
    pair.fate = [&](const TcpSender::Segment *segment) {
        const bool isLost = segment != nullptr && (++segments % 9 == 0 || (pair.now > 1s && pair.now < 2s));
        return isLost ? std::vector<Duration>{} : std::vector<Duration>{50ms};
    };
    pair.write(900 * MSS);
    pair.runFor(60s);
    EXPECT_NE(script.recoveries.find("again"), std::string::npos);
    EXPECT_GT(script.lostBytes, 100 * MSS);
    // A tail-loss probe repeats a segment that has not been judged lost.
    EXPECT_NEAR(script.lostBytes, script.sentBytes - 900 * MSS, 2 * MSS);
}

TEST_F(TcpController, StallIsReportedAsTimeoutsAndThenUndone)
{
    pair.fate = [&](const TcpSender::Segment *segment) {
        const bool held = segment != nullptr && pair.now > 1250ms && pair.now < 2500ms;
        return std::vector<Duration>{held ? 2550ms - pair.now : 50ms};
    };
    pair.write(900 * MSS);
    pair.runFor(10s);
    EXPECT_EQ(script.recoveries, "timeout again undo ");
}

} // namespace
} // namespace tunnelsim::protocol
