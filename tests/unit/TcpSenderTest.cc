#include "TcpPair.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace tunnelsim::protocol {
namespace {

using Kind = TcpSender::Segment::Kind;

TEST(TcpSender, DeliversEverythingUnderLossReorderingAndDuplication)
{
    for (unsigned seed = 0; seed < 300; seed++) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        TcpSettings settings = seed % 2 == 0 ? TcpSettings{} : classic();
        settings.maxRetransmissions = 50;
        const char *controller = std::array{"reno", "cubic", "bbr"}[seed / 2 % 3];
        TcpPair pair(settings, seed % 5 != 0, seed % 7 == 0 ? 2500 : WINDOW, controllerNamed(controller), seed % 8 < 4);
        const auto lossPercent = random() % 25;
        const auto jitterMs = 1 + (seed % 3 == 0 ? random() % 80 : 0);
        pair.fate = [&](const TcpSender::Segment *segment) {
            EXPECT_TRUE(segment == nullptr || segment->range.length() <= pair.sender.segmentSize());
            std::vector<Duration> delays(random() % 100 < lossPercent ? 0 : (random() % 50 == 0 ? 2 : 1));
            for (Duration& delay : delays)
                delay = 50ms + std::chrono::milliseconds(random() % jitterMs);
            return delays;
        };
        int64_t total = 0;
        for (int i = 0; i < 40; i++) {
            const auto bytes = static_cast<int64_t>(1 + random() % (i % 2 == 0 ? 200 : 20000));
            total += bytes;
            pair.write(bytes);
            if (i == 20 && seed % 4 == 0)
                pair.sender.reduceMss(600);
            pair.pump();
            pair.runFor(std::chrono::milliseconds(random() % 300));
        }
        pair.sender.close();
        pair.pump();
        pair.runFor(100000s);
        ASSERT_EQ(pair.reporter.expected(), total + 1);
        ASSERT_EQ(pair.sender.stream().acknowledged(), total + 1);
        ASSERT_EQ(pair.sender.deadline(), std::nullopt);
    }
}

TEST(TcpSender, OneLossCostsOneRetransmissionAndNoTimeout)
{
    for (const bool sack : {true, false}) {
        for (const TcpSettings& settings : {linuxWithExactTimers(), classic()}) {
            TcpPair pair(settings, sack);
            pair.loseFirstCopyOf(30 * MSS);
            pair.write(300 * MSS);
            pair.runFor(60s);
            EXPECT_TRUE(pair.sender.stream().allAcknowledged());
            EXPECT_EQ(pair.retransmissions, 1);
            EXPECT_EQ(pair.sender.timeouts(), 0);
            EXPECT_LT(pair.sender.congestion().slowStartThreshold().value(), 40 * MSS);
        }
    }
}

TEST(TcpSender, LossOfTheTailNeedsATimeoutOnlyWithoutTheProbe)
{
    for (const bool probe : {true, false}) {
        TcpSettings settings = linuxWithExactTimers();
        settings.tailLossProbe = probe;
        settings.minRto = 1s;
        TcpPair pair(settings);
        pair.fate = [&](const TcpSender::Segment *segment) {
            const bool lost = segment != nullptr && segment->range.start >= 7 * MSS && !segment->retransmission;
            return std::vector<Duration>(lost ? 0 : 1, 50ms);
        };
        pair.write(10 * MSS);
        pair.runFor(10s);
        EXPECT_TRUE(pair.sender.stream().allAcknowledged());
        EXPECT_EQ(pair.sender.timeouts(), probe ? 0 : 1);
    }
}

// What a tunnel does to the TCP inside it: nothing is lost, but everything waits.
TEST(TcpSender, NeedlessTimeoutIsUndoneOnlyWithUndo)
{
    for (const bool undo : {true, false}) {
        TcpSettings settings = linuxWithExactTimers();
        settings.undo = undo;
        TcpPair pair(settings);
        pair.fate = [&](const TcpSender::Segment *segment) {
            const bool held = segment != nullptr && pair.now > 1250ms && pair.now < 2500ms;
            return std::vector<Duration>{held ? 2550ms - pair.now : 50ms};
        };
        pair.write(900 * MSS);
        pair.runFor(1750ms);
        EXPECT_GE(pair.sender.timeouts(), 1);
        EXPECT_EQ(pair.sender.windowSegments() >= 80, undo);
        EXPECT_EQ(pair.retransmissions <= 3, undo);
    }
}

TEST(TcpSender, GivesUpAfterTheRetryLimitWithDoublingWaits)
{
    TcpSettings settings = classic();
    settings.maxRetransmissions = 3;
    TcpPair pair(settings);
    pair.fate = [](const TcpSender::Segment *) { return std::vector<Duration>{}; };
    pair.write(MSS);
    pair.runFor(14999ms);
    std::vector<Time> times;
    for (const auto& [time, segment] : pair.sent)
        times.push_back(time);
    EXPECT_EQ(times, (std::vector<Time>{1s, 2s, 4s, 8s}));
    EXPECT_FALSE(pair.sender.hasGivenUp());
    pair.runFor(1ms);
    EXPECT_TRUE(pair.sender.hasGivenUp());
}

TEST(TcpSender, ProbesAClosedWindowForAsLongAsThePeerAnswers)
{
    TcpPair pair(linuxWithExactTimers(), true, 0);
    pair.write(5 * MSS);
    pair.runFor(5000s);
    EXPECT_FALSE(pair.sender.hasGivenUp());
    EXPECT_GT(pair.sent.size(), 20U);
    EXPECT_EQ(pair.sent.back().second.kind, Kind::WindowProbe);
    EXPECT_EQ(pair.sender.stream().sent(), 0);
    pair.window = WINDOW;
    pair.runFor(121s);
    EXPECT_TRUE(pair.sender.stream().allAcknowledged());
}

TEST(TcpSender, NagleRules)
{
    const auto sentAtOnce = [](Nagle rule) {
        TcpSettings settings;
        settings.nagle = rule;
        TcpPair pair(settings);
        pair.write(MSS + 50);
        pair.write(70);
        return pair.sender.stream().sent();
    };
    EXPECT_EQ(sentAtOnce(Nagle::Rfc896), MSS);
    EXPECT_EQ(sentAtOnce(Nagle::Minshall), MSS + 50);
    EXPECT_EQ(sentAtOnce(Nagle::Off), MSS + 120);
}

TEST(TcpSender, WaitsForItsOwnInterfaceQueue)
{
    TcpSender sender(0s, {}, {MSS, WINDOW, true, 100ms}, controllerNamed("reno"));
    sender.write(0s, 10 * MSS);
    int queued = 0;
    while (sender.poll(0s, {0, queued}))
        queued++;
    EXPECT_EQ(queued, 2);
    EXPECT_TRUE(sender.waitsForInterface());
    EXPECT_TRUE(sender.poll(1ms, {0, 1}));
}

TEST(TcpSender, EachBurstTowardsATunDeviceEndsWithAPush)
{
    for (const bool takesBursts : {true, false}) {
        TcpPair pair({}, true, WINDOW, controllerNamed("reno"), takesBursts);
        pair.write(7 * MSS);
        std::string pushes;
        for (const auto& [time, segment] : pair.sent)
            pushes += segment.pushes ? 'P' : '-';
        EXPECT_EQ(pushes, takesBursts ? "-P-P-PP" : "------P");
    }
}

TEST(TcpSender, RetransmissionThatIsLostAfterATimeoutStartsAFastRecovery)
{
    TcpPair pair(linuxWithExactTimers());
    std::vector<TcpSender::Decision> decisions;
    pair.sender.observe([&](TcpSender::Decision decision) { decisions.push_back(decision); });
    int copies = 0;
    pair.fate = [&](const TcpSender::Segment *segment) {
        const bool isLost =
            segment != nullptr && (pair.now < 1250ms || (segment->range.start == 4 * MSS && ++copies == 1));
        return std::vector<Duration>(isLost ? 0 : 1, 50ms);
    };
    pair.write(10 * MSS);
    pair.runFor(10s);
    using Decision = TcpSender::Decision;
    EXPECT_EQ(decisions,
              (std::vector{Decision::LossProbe, Decision::Timeout, Decision::FastRecovery, Decision::Recovered}));
}

TEST(SendBuffer, ALongBlockingWriteEntersInThirds)
{
    SendBuffer buffer({}, MSS);
    buffer.write(100 * MSS);
    EXPECT_EQ(buffer.unsent(), 26 * MSS); // 46080 bytes hold 25.2 segments with their bookkeeping
    for (int64_t start = 0; start < 26 * MSS; start += MSS)
        buffer.onSent({start, start + MSS}, false, true);
    buffer.onAcknowledged(9 * MSS, 1);
    EXPECT_EQ(buffer.unsent(), 0);
    buffer.onAcknowledged(10 * MSS, 1);
    EXPECT_EQ(buffer.unsent(), 10 * MSS);
    EXPECT_FALSE(buffer.isWritable());
}

TEST(SendBuffer, ADistributionsHeadroomNearlyDoublesIt)
{
    for (const auto& [headroom, expected] : {std::pair{576, 46080}, {640, 87040}}) {
        TcpSettings settings;
        settings.sendBufferAccounting = BufferAccounting::Payload;
        settings.segmentHeadroom = headroom;
        SendBuffer buffer(settings, MSS);
        buffer.fit(20, 1448);
        buffer.write(expected - 1);
        EXPECT_TRUE(buffer.isWritable());
        buffer.write(1);
        EXPECT_FALSE(buffer.isWritable());
    }
}

TEST(SendBuffer, CountingPayloadItTakesAWriteAsSoonAsAByteIsFree)
{
    TcpSettings settings;
    settings.sendBufferAccounting = BufferAccounting::Payload;
    SendBuffer buffer(settings, MSS);
    buffer.write(settings.minSendBuffer);
    EXPECT_FALSE(buffer.isWritable());
    buffer.onAcknowledged(1, 1);
    EXPECT_TRUE(buffer.isWritable());
}

TEST(SendBuffer, BlockingWriterFillsItAndPollingWriterStopsAtTwoThirds)
{
    for (const bool polls : {false, true}) {
        SendBuffer buffer({}, 65536);
        buffer.setOptions({true, polls});
        int64_t written = 0;
        for (; buffer.isWritable(); written += 10)
            buffer.write(10);
        EXPECT_EQ(written, (polls ? 30722 : 46082) - PACKET_BUFFER_OVERHEAD);
        buffer.onSent({0, written}, false, true);
        buffer.onAcknowledged(written - 30721 + PACKET_BUFFER_OVERHEAD, 1);
        EXPECT_FALSE(buffer.isWritable());
        buffer.onAcknowledged(written - 30720 + PACKET_BUFFER_OVERHEAD, 1);
        EXPECT_TRUE(buffer.isWritable());
    }
}

} // namespace
} // namespace tunnelsim::protocol
