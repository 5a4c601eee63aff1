#include "tunnelsim/carrier/tcp/rules/AckPolicy.h"
#include "tunnelsim/carrier/tcp/rules/ReceiveBuffer.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

using namespace std::chrono_literals;
using Blocks = std::vector<Range>;

// RFC 2018, section 7, case 3.
TEST(SackReporter, NewestBlockComesFirstAndNeighboursMerge)
{
    SackReporter reporter;
    EXPECT_EQ(reporter.onSegment({0, 500}), Arrival::InOrder);
    for (const int64_t start : {1000, 2000, 3000})
        EXPECT_EQ(reporter.onSegment({start, start + 500}), Arrival::OutOfOrder);
    EXPECT_EQ(reporter.takeBlocks(3), (Blocks{{3000, 3500}, {2000, 2500}, {1000, 1500}}));
    reporter.onSegment({1500, 2000});
    EXPECT_EQ(reporter.takeBlocks(3), (Blocks{{1000, 2500}, {3000, 3500}}));
    EXPECT_EQ(reporter.onSegment({500, 1000}), Arrival::FilledHole);
    EXPECT_EQ(reporter.bytesBeyondHole(), 500);
    EXPECT_EQ(reporter.expected(), 2500);
    EXPECT_EQ(reporter.onSegment({2500, 3000}), Arrival::FilledLastHole);
    EXPECT_EQ(reporter.takeBlocks(3), Blocks{});
}

TEST(SackReporter, DuplicateIsReportedOnce)
{
    SackReporter reporter;
    reporter.onSegment({0, 500});
    EXPECT_EQ(reporter.onSegment({0, 500}), Arrival::Duplicate);
    EXPECT_EQ(reporter.takeBlocks(3), (Blocks{{0, 500}}));
    EXPECT_EQ(reporter.takeBlocks(3), Blocks{});
    reporter.onSegment({1000, 2000});
    EXPECT_EQ(reporter.onSegment({1000, 1500}), Arrival::Duplicate);
    EXPECT_EQ(reporter.takeBlocks(3), (Blocks{{1000, 1500}, {1000, 2000}}));
}

struct AckPolicyTest : testing::Test {
    AckPolicyTest()
    {
        settings.timerTick = 0s;
        rtt.onSample(20ms, 0, 0);
    }

    /// A letter for each segment: A if it is acknowledged at once.
    std::string receive(AckPolicy& policy, int segments, int64_t bytes, Arrival arrival = Arrival::InOrder)
    {
        std::string acks;
        for (int i = 0; i < segments; i++) {
            policy.onData(now, {bytes, arrival, pushes, widensWindow, narrowsWindow}, rtt);
            policy.onDrained(now);
            acks += policy.isDue(now) ? 'A' : '-';
            if (policy.isDue(now))
                policy.onSent(now, false);
        }
        return acks;
    }

    TcpSettings settings;
    RtoEstimator rtt{settings};
    Time now = 1s;
    bool pushes = false;
    bool widensWindow = false;
    bool narrowsWindow = false;
};

TEST_F(AckPolicyTest, PlainRuleAcksEverySecondSegmentAndEveryOneBehindAHole)
{
    settings.adaptiveAcks = false;
    settings.ackDelay = 200ms;
    AckPolicy policy(settings);
    EXPECT_EQ(receive(policy, 5, 1448), "-A-A-");
    EXPECT_EQ(policy.deadline(), now + 200ms);
    EXPECT_EQ(receive(policy, 6, 1448, Arrival::OutOfOrder), "AAAAAA");
}

TEST_F(AckPolicyTest, LinuxStartsQuickAndCompressesSacks)
{
    AckPolicy policy(settings);
    EXPECT_EQ(receive(policy, 20, 1448), std::string(16, 'A') + "-A-A");
    EXPECT_EQ(receive(policy, 6, 1448, Arrival::OutOfOrder), "AAA---");
    EXPECT_EQ(policy.deadline(), now + 1100us);
    EXPECT_EQ(receive(policy, 1, 1448, Arrival::FilledHole), "A");
    EXPECT_EQ(receive(policy, 1, 1448, Arrival::FilledLastHole), "A");
}

TEST_F(AckPolicyTest, InADialogueTheAckWaitsForTheReply)
{
    AckPolicy policy(settings);
    EXPECT_EQ(receive(policy, 1, 100), "A");
    policy.onSent(now, true);
    EXPECT_EQ(receive(policy, 1, 100), "-");
    EXPECT_EQ(policy.deadline(), now + 40ms);
    now += 40ms;
    policy.onDeadline(now, rtt);
    policy.onSent(now, false);
    EXPECT_EQ(receive(policy, 1, 100), "A");
}

TEST_F(AckPolicyTest, APushOrAWiderWindowIsAcknowledgedAtOnce)
{
    AckPolicy policy(settings);
    receive(policy, 20, 1448);
    pushes = true;
    EXPECT_EQ(receive(policy, 3, 1448), "AAA");
    pushes = false;
    widensWindow = true;
    EXPECT_EQ(receive(policy, 3, 1448), "AAA");
    widensWindow = false;
    EXPECT_EQ(receive(policy, 4, 1448), "-A-A");
}

TEST_F(AckPolicyTest, SegmentsThatNarrowTheWindowShareOneAckAtTheNextRead)
{
    AckPolicy policy(settings);
    receive(policy, 20, 1448);
    narrowsWindow = true;
    EXPECT_EQ(receive(policy, 1, 1448), "-");
    policy.onRead(now);
    EXPECT_FALSE(policy.isDue(now));
    EXPECT_EQ(receive(policy, 5, 1448), "-----");
    EXPECT_EQ(policy.deadline(), now + 40ms);
    policy.onRead(now);
    EXPECT_TRUE(policy.isDue(now));
}

TEST_F(AckPolicyTest, ANarrowerWindowHoldsBackNeitherAHoleNorThePlainRule)
{
    narrowsWindow = true;
    AckPolicy adaptive(settings);
    receive(adaptive, 20, 1448);
    EXPECT_EQ(receive(adaptive, 3, 1448, Arrival::OutOfOrder), "AAA");
    settings.adaptiveAcks = false;
    AckPolicy plain(settings);
    EXPECT_EQ(receive(plain, 4, 1448), "-A-A");
}

TEST(ReceiveBuffer, RampOffersTwoSegmentsMoreForEachUntilTheBufferIsReached)
{
    ReceiveBuffer buffer(0s, 70000, 1000000, 1000, true);
    EXPECT_EQ(buffer.mostToOffer(), 65000);
    EXPECT_FALSE(buffer.onSegment(100, 0));
    EXPECT_FALSE(buffer.onSegment(1000, 5000));
    for (const int64_t expected : {67000, 69000, 70000}) {
        EXPECT_TRUE(buffer.onSegment(1000, 0));
        EXPECT_EQ(buffer.mostToOffer(), expected);
    }
    EXPECT_FALSE(buffer.onSegment(1000, 0));
}

TEST(ReceiveBuffer, GrowsOncePerRoundTripWithWhatIsRead)
{
    ReceiveBuffer buffer(0s, 65535, 1000000, 1000, false);
    buffer.onRttSample(100ms);
    buffer.onRead(99ms, 20000);
    EXPECT_EQ(buffer.size(), 65535);
    buffer.onRead(100ms, 20000);
    EXPECT_EQ(buffer.size(), 168000);
    buffer.onRead(200ms, 21000);
    EXPECT_EQ(buffer.size(), 168000);
    buffer.onRead(300ms, 900000);
    EXPECT_EQ(buffer.size(), 1000000);
}

} // namespace
} // namespace tunnelsim::protocol
