#include "tunnelsim/ledger/rules/Playout.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace tunnelsim::voice {
namespace {

const Codec& G711 = codecNamed("g711");

TEST(EModel, ItsDefaultsRateAsG107Says)
{
    EXPECT_NEAR(rating(G711, 0, 0, 1), 93.2, 0.05);
    EXPECT_NEAR(rating(codecNamed("g729"), 0, 0, 1), 93.2 - 11, 0.05);
}

// The bounds of G.107's categories of satisfaction.
TEST(EModel, RatingsBecomeTheStandardsScores)
{
    for (const auto& [r, score] : {std::pair{90, 4.34}, {80, 4.03}, {70, 3.60}, {60, 3.10}, {50, 2.58}})
        EXPECT_NEAR(opinionScore(r), score, 0.01);
    EXPECT_EQ(opinionScore(-20), 1);
    EXPECT_EQ(opinionScore(3), 1);
    EXPECT_DOUBLE_EQ(opinionScore(120), 4.5);
}

// Cole and Rosenbluth, "Voice over IP Performance Monitoring", fitted two straight lines to the model.
TEST(EModel, DelayCostsWhatThePublishedFitSays)
{
    for (const double ms : {50, 100, 150, 250, 300, 350})
        EXPECT_NEAR(rating(G711, 0, 0, 1) - rating(G711, ms / 1000, 0, 1),
                    0.024 * ms + 0.11 * std::max(ms - 177.3, 0.0), 1.5);
}

TEST(EModel, LossCostsMoreInBursts)
{
    EXPECT_NEAR(rating(G711, 0, 0, 1) - rating(G711, 0, 0.05, 1), 95 * 5 / 30.1, 1e-9);
    EXPECT_LT(rating(G711, 0, 0.05, 2), rating(G711, 0, 0.05, 1) - 1);
}

/// 20 s of packets. A negative delay loses one.
std::optional<Quality> play(const std::function<double(int)>& delayOf, double adaptInterval = 5, double end = 100)
{
    std::vector<Arrival> arrivals;
    for (int number = 0; number < 1000; number++)
        if (delayOf(number) >= 0 && 0.02 * number + delayOf(number) <= end)
            arrivals.push_back({0.02 * number, delayOf(number)});
    return playOut({&G711, 0.02, 0.06, adaptInterval}, 0, 1000, arrivals, end);
}

TEST(Playout, AddsAPacketAndTheBufferToASteadyDelay)
{
    const Quality quality = play([](int) { return 0.03; }).value();
    EXPECT_NEAR(quality.mouthToEar.value(), 0.11, 1e-9);
    EXPECT_EQ(quality.lost + quality.late, 0);
}

TEST(Playout, FollowsARisingDelayAtThePriceOfTheGapUnlessItIsFixed)
{
    const auto step = [](int number) { return number < 400 ? 0.03 : 0.28; };
    EXPECT_DOUBLE_EQ(play(step).value().late, 0.01); // 190 ms beyond the buffer are ten packets
    EXPECT_DOUBLE_EQ(play(step, INFINITY).value().late, 0.6);
}

TEST(Playout, ComesDownAgainAfterAStall)
{
    const Quality quality =
        play([](int number) { return number < 50 || number >= 75 ? 0.03 : 0.03 + 0.02 * (75 - number); }).value();
    EXPECT_GT(quality.late, 0.01);
    EXPECT_LT(quality.mouthToEar.value(), 0.25);
}

TEST(Playout, APacketIsNotLostWhileItMayStillCome)
{
    EXPECT_EQ(play([](int) { return 0.5; }, 5, 10).value().lost, 0);
    EXPECT_DOUBLE_EQ(play([](int number) { return number < 900 ? 0.5 : -1; }).value().lost, 0.1);
}

TEST(Playout, SilenceGetsTheLowestScore)
{
    const Quality quality = play([](int) { return -1; }).value();
    EXPECT_EQ(quality.score, 1);
    EXPECT_FALSE(quality.mouthToEar);
}

} // namespace
} // namespace tunnelsim::voice
