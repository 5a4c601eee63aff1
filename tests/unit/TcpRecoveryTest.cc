#include "tunnelsim/carrier/tcp/rules/LossDetector.h"
#include "tunnelsim/carrier/tcp/rules/TimerWheel.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

using namespace std::chrono_literals;

/// Ten segments of 100 bytes, sent 1 ms apart on a path of 100 ms.
struct Window : testing::Test {
    Window()
    {
        for (int64_t i = 0; i < 10; i++)
            board.onSent(i * 1ms, {i * 100, (i + 1) * 100}, false);
        rtt.onSample(100ms, 0, 0);
    }

    std::optional<Time> sack(LossDetector& detector, Time now, Range block, bool recovering = false)
    {
        delivered.clear();
        board.sack(block, delivered);
        for (const SentSegment& segment : delivered)
            detector.onDelivered(now, segment, rtt);
        return detector.detect(now, board, rtt, recovering);
    }

    Scoreboard board;
    RtoEstimator rtt{TcpSettings{}};
    std::vector<SentSegment> delivered;
};

using ScoreboardTest = Window;
using LossDetectorTest = Window;

TEST_F(ScoreboardTest, ReportsEachDeliveryOnce)
{
    board.sack({300, 500}, delivered);
    board.sack({300, 600}, delivered);
    EXPECT_EQ(delivered.size(), 3U);
    EXPECT_EQ(board.inFlight(), 7);
    board.acknowledge(600, delivered);
    EXPECT_EQ(delivered.size(), 6U);
    EXPECT_EQ(board.sacked(), 0);
    EXPECT_EQ(board.inFlight(), 4);
}

TEST_F(ScoreboardTest, SegmentIsSackedOnlyWhenWhollyCovered)
{
    board.sack({300, 350}, delivered);
    EXPECT_EQ(board.sacked(), 0);
    board.sack({350, 400}, delivered);
    EXPECT_EQ(board.sacked(), 1);
    board.sack({5000, 6000}, delivered);
    EXPECT_EQ(board.sacked(), 1);
}

TEST_F(ScoreboardTest, LostSegmentLeavesThePipeUntilItIsResent)
{
    board.markLost(board.all()[2]);
    EXPECT_EQ(board.inFlight(), 9);
    board.onRetransmitted(50ms, *board.nextRetransmission(100));
    EXPECT_EQ(board.inFlight(), 10);
    EXPECT_EQ(board.nextRetransmission(100), nullptr);
    EXPECT_EQ(board.missing(), 1);
    board.sack({200, 300}, delivered);
    EXPECT_EQ(board.missing(), 0);
}

TEST_F(ScoreboardTest, RetransmissionsAreJoinedAndCutToSize)
{
    for (size_t i = 0; i < 3; i++)
        board.markLost(board.all()[i]);
    EXPECT_EQ(board.nextRetransmission(250)->range, (Range{0, 200}));
    EXPECT_EQ(board.lost(), 2);
    EXPECT_EQ(board.nextRetransmission(80)->range, (Range{0, 80}));
    EXPECT_EQ(board.lost(), 3);
    EXPECT_EQ(board.missing(), 3);
    board.unmarkAllLost();
    EXPECT_EQ(board.inFlight(), 10);
    EXPECT_EQ(board.missing(), 0);
}

TEST_F(LossDetectorTest, RackWaitsAQuarterRoundTripForReordering)
{
    RackDetector rack;
    EXPECT_EQ(sack(rack, 101ms, {100, 200}), 125ms);
    EXPECT_EQ(board.lost(), 0);
    EXPECT_EQ(rack.detect(125ms, board, rtt, false), std::nullopt);
    EXPECT_EQ(board.lost(), 1);
}

TEST_F(LossDetectorTest, RackDoesNotWaitAfterThreeSackedSegments)
{
    RackDetector rack;
    sack(rack, 104ms, {200, 500});
    EXPECT_EQ(board.lost(), 2);
}

TEST_F(LossDetectorTest, OnlyRackFindsALostRetransmission)
{
    RackDetector rack;
    DupThresholdDetector counting(true);
    const Scoreboard fresh = board;
    for (LossDetector *detector : std::initializer_list<LossDetector *>{&rack, &counting}) {
        board = fresh;
        sack(*detector, 109ms, {100, 1000});
        board.onRetransmitted(109ms, *board.nextRetransmission(100));
        board.onSent(110ms, {1000, 1100}, false);
        sack(*detector, 210ms, {100, 1100}, true);
        EXPECT_EQ(board.lost(), detector == &rack ? 1 : 0);
    }
}

TEST_F(LossDetectorTest, CountingNeedsThreeSegmentsAboveEachHole)
{
    DupThresholdDetector counting(true);
    sack(counting, 102ms, {100, 300});
    EXPECT_EQ(board.lost(), 0);
    sack(counting, 104ms, {400, 500});
    EXPECT_EQ(board.lost(), 1);
    sack(counting, 106ms, {400, 700});
    EXPECT_EQ(board.lost(), 2);
}

TEST_F(LossDetectorTest, WithoutSackThreeDuplicateAcksMarkTheFirstSegment)
{
    DupThresholdDetector counting(false);
    for (int duplicates = 1; duplicates <= 3; duplicates++) {
        board.countDuplicateAck();
        counting.detect(100ms, board, rtt, false);
        EXPECT_EQ(board.lost(), duplicates == 3 ? 1 : 0);
    }
}

RtoEstimator settled(const TcpSettings& settings, Duration rtt)
{
    RtoEstimator estimator(settings);
    for (int64_t i = 0; i < 300; i++)
        estimator.onSample(rtt, i, i);
    return estimator;
}

TEST(RtoEstimator, LinuxAddsTheMinimumAndTheRfcFloorsAtIt)
{
    TcpSettings settings;
    EXPECT_EQ(RtoEstimator(settings).timeout(), 1s);
    EXPECT_EQ(settled(settings, 50ms).timeout(), 252ms); // in whole ticks
    settings.rtoFormula = RtoFormula::Rfc6298;
    EXPECT_EQ(settled(settings, 50ms).timeout(), 200ms);
    RtoEstimator first(settings);
    first.onSample(100ms, 0, 0);
    EXPECT_EQ(first.timeout(), 300ms);
}

// Seggelmann, equations 8.1 and 8.2.
TEST(RtoEstimator, BackoffRules)
{
    const auto waitFor = [](Backoff backoff, int retransmissions) {
        TcpSettings settings;
        settings.rtoFormula = RtoFormula::Rfc6298;
        settings.backoff = backoff;
        RtoEstimator estimator = settled(settings, 1ms);
        Duration total{};
        for (int i = 0; i < retransmissions; i++, estimator.backOff())
            total += estimator.timeout();
        return total;
    };
    EXPECT_EQ(waitFor(Backoff::Rfc, 5), 6200ms);
    EXPECT_EQ(waitFor(Backoff::FreeBsd, 7), 5210ms);
    EXPECT_EQ(waitFor(Backoff::Rfc, 101) - waitFor(Backoff::Rfc, 100), 120s);
}

TEST(TimerWheel, IsNeverEarlyAndLateByAtMostAnEighthOrTwoTicks)
{
    EXPECT_EQ(timerExpiry(1ms, 3ms, 0s), 3ms);
    EXPECT_EQ(timerExpiry(1ms, 3ms, 4ms), 8ms);
    for (Duration wait = 100us; wait < 200s; wait = wait * 5 / 4) {
        const Duration actual = timerExpiry(12345us, 12345us + wait, 4ms) - 12345us;
        EXPECT_GE(actual, wait);
        EXPECT_LE(actual, wait + wait * 8 / 63 + 8ms);
    }
}

} // namespace
} // namespace tunnelsim::protocol
