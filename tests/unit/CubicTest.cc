#include "TcpPair.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

/// A sender that always fills its window, and gets its ACKs evenly over each round trip.
struct CubicFlow {
    CubicFlow(int packets, Duration rtt) : rtt(rtt), cubic(controllerNamed("cubic")({0s, MSS, packets * MSS, rtt})) {}

    int packets() const { return static_cast<int>(cubic->window() / MSS); }
    SenderState state() const
    {
        return {now, cubic->window(), rtt, rtt, 1s, acknowledged, acknowledged + cubic->window()};
    }

    void loseOne()
    {
        cubic->onCongestion(state(), CongestionSign::Loss);
        cubic->onRecovered(state());
    }

    void acknowledge(Duration after, Duration measured)
    {
        now += after;
        cubic->onBurstEnded(state(), {cubic->window(), true, true});
        acknowledged += MSS;
        cubic->onAck(state(), {MSS, 0, true, measured, std::nullopt});
    }

    void runFor(Duration span)
    {
        for (const Time end = now + span; now < end;)
            acknowledge(rtt / packets(), rtt);
    }

    Duration rtt;
    std::unique_ptr<CongestionController> cubic;
    Time now{};
    int64_t acknowledged = 0;
};

// RFC 9438, section 4.2: K is the cube root of 300 / 0.4, or 9.09 s.
TEST(Cubic, WindowReturnsToItsPeakOnACubicAndThenProbes)
{
    CubicFlow flow(1000, 100ms);
    flow.loseOne();
    EXPECT_EQ(flow.packets(), 700);
    flow.runFor(4545ms);
    EXPECT_NEAR(flow.packets(), 1000 - 300.0 / 8, 5);
    flow.runFor(4545ms);
    EXPECT_NEAR(flow.packets(), 1000, 2);
    flow.runFor(9090ms);
    EXPECT_NEAR(flow.packets(), 1300, 15);
}

// Section 4.3.
TEST(Cubic, OnAShortPathItGrowsAsFastAsAFairReno)
{
    CubicFlow flow(100, 10ms);
    flow.loseOne();
    flow.runFor(2s);
    EXPECT_NEAR(flow.packets(), 70 + 0.53 * 200, 6);
}

// Section 4.7.
TEST(Cubic, ALossBelowTheLastPeakLowersThePlateau)
{
    CubicFlow flow(1000, 100ms);
    flow.loseOne();
    flow.loseOne();
    flow.runFor(6400ms);
    EXPECT_NEAR(flow.packets(), 700 * 0.85, 2);
}

TEST(Cubic, APauseDoesNotCountAsTimeOnTheCurve)
{
    CubicFlow flow(1000, 100ms);
    flow.loseOne();
    flow.runFor(9s);
    flow.cubic->onSent(flow.state(), MSS);
    flow.now += 60s;
    flow.cubic->onSent({flow.now, MSS}, MSS);
    flow.runFor(1s);
    EXPECT_NEAR(flow.packets(), 1000, 2);
}

TEST(HyStart, EndsSlowStartWhenTheRoundTripRisesByAnEighth)
{
    for (const Duration rise : {12ms, 13ms}) {
        CubicFlow flow(20, 100ms);
        for (int acks = 0; acks < 100; acks++)
            flow.acknowledge(3ms, acks == 0 ? 100ms : 100ms + rise);
        EXPECT_EQ(flow.cubic->slowStartThreshold().has_value(), rise == 13ms);
    }
}

TEST(HyStart, EndsSlowStartWhenATrainOfAcksLastsHalfARoundTrip)
{
    for (const Duration gap : {2ms, 3ms}) {
        CubicFlow flow(100, 100ms);
        for (int acks = 0; acks < 50; acks++)
            flow.acknowledge(gap, 100ms);
        EXPECT_EQ(flow.cubic->slowStartThreshold().has_value(), gap == 2ms);
    }
}

} // namespace
} // namespace tunnelsim::protocol
