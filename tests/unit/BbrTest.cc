#include "TcpPair.h"
#include "tunnelsim/congestion/bbr/AckBunching.h"
#include "tunnelsim/congestion/bbr/PolicerDetector.h"
#include "tunnelsim/congestion/bbr/RecentMaximum.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

namespace tunnelsim::protocol {
namespace {

/// The share of the link that the transfer uses in the next five seconds.
double useOfLink(TcpPair& pair)
{
    const int64_t before = pair.reporter.expected();
    pair.runFor(5s);
    return static_cast<double>(pair.reporter.expected() - before) / (5 * Bottleneck::RATE);
}

TEST(Bbr, FillsTheLinkWithoutTheQueueThatRenoBuilds)
{
    for (const std::string name : {"bbr", "reno"}) {
        TcpPair pair({}, true, WINDOW, controllerNamed(name));
        Bottleneck link(pair);
        pair.write(10000 * MSS);
        pair.runFor(3s);
        link.longestWait = {};
        EXPECT_GT(useOfLink(pair), 0.97);
        EXPECT_EQ(link.longestWait < 100ms, name == "bbr");
    }
}

TEST(Bbr, KeepsItsRateUnderLossThatSlowsCubic)
{
    for (const std::string name : {"bbr", "cubic"}) {
        TcpPair pair({}, true, WINDOW, controllerNamed(name));
        const Bottleneck link(pair);
        pair.fate = [queue = pair.fate, segments = 0](const TcpSender::Segment *segment) mutable {
            return segment != nullptr && ++segments % 25 == 0 ? std::vector<Duration>{} : queue(segment);
        };
        pair.write(10000 * MSS);
        pair.runFor(3s);
        const double use = useOfLink(pair);
        EXPECT_TRUE(name == "bbr" ? use > 0.9 : use < 0.35) << name << ": " << use;
    }
}

TEST(Bbr, CyclesItsRateAndEveryTenSecondsEmptiesThePath)
{
    TcpPair pair({}, true, WINDOW, controllerNamed("bbr"));
    const Bottleneck link(pair);
    pair.write(10000 * MSS);
    pair.runFor(3s);
    std::set<long> percentages;
    Duration atFourPackets{};
    for (int step = 0; step < 1000; step++) {
        pair.runFor(10ms);
        percentages.insert(std::lround(100 * pair.sender.congestion().pacingRate().value() / Bottleneck::RATE));
        atFourPackets += pair.sender.windowSegments() == 4 ? 10ms : 0ms;
    }
    EXPECT_EQ(percentages, (std::set<long>{74, 99, 124}));
    EXPECT_GE(atFourPackets, 200ms);
    EXPECT_LE(atFourPackets, 500ms);
}

TEST(RecentMaximum, ForgetsARecordAfterItsSpan)
{
    RecentMaximum maximum(10);
    maximum.add(1, 100);
    for (int round = 2; round <= 11; round++)
        maximum.add(round, round == 6 ? 80 : 50);
    EXPECT_EQ(maximum.value(), 100);
    maximum.add(12, 50);
    EXPECT_EQ(maximum.value(), 80);
}

TEST(AckBunching, CountsWhatTheBandwidthDoesNotExplainForTwoPeriods)
{
    AckBunching bunching(0s);
    bunching.onAck(1s, 20, 1000, 100);
    bunching.onAck(1004500us, 20, 1000, 100);
    for (int round = 0; round < 10; round++) {
        EXPECT_EQ(bunching.extraPackets(), 36);
        bunching.onRoundStart();
    }
    EXPECT_EQ(bunching.extraPackets(), 0);
}

TEST(PolicerDetector, NeedsTwoSpellsOfHeavyLossAtOneRate)
{
    for (const int64_t lostPerRound : {10, 25}) {
        PolicerDetector detector;
        for (int64_t round = 0; round < 8; round++) {
            EXPECT_EQ(detector.policedRate(), std::nullopt);
            detector.observe({round * 125ms, 100 * round, lostPerRound * round, true, true, false}, MSS);
        }
        EXPECT_EQ(detector.policedRate(), lostPerRound == 25 ? std::optional(800.0) : std::nullopt);
    }
}

} // namespace
} // namespace tunnelsim::protocol
