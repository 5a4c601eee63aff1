#include "tunnelsim/net/rules/FrameLoss.h"
#include "tunnelsim/net/rules/TraceFile.h"

#include <gtest/gtest.h>

#include <random>

namespace tunnelsim::protocol {
namespace {

using namespace std::chrono_literals;

LinkTrace read(const std::string& text)
{
    std::istringstream file(text);
    return readTrace(file);
}

std::string mistakeIn(const std::string& text)
{
    try {
        read(text);
    }
    catch (const std::invalid_argument& error) {
        return error.what();
    }
    return "none";
}

TEST(LinkTrace, ARowHoldsUntilTheNextAndTheLastAsLongAsTheOneBefore)
{
    const Steps delay = read("time_s,delay_ms\n0,10\n1,20\n3,30\n").delaySeconds.value();
    EXPECT_DOUBLE_EQ(delay.at(999ms, 0), 0.01);
    EXPECT_DOUBLE_EQ(delay.at(1s, 0), 0.02);
    EXPECT_DOUBLE_EQ(delay.at(4999ms, 0), 0.03);
    EXPECT_DOUBLE_EQ(delay.at(5s, 0), 0.01);
}

TEST(LinkTrace, AnEmptyCellChangesNothingAndTheLinksOwnValueComesFirst)
{
    const LinkTrace trace = read("time_s,rate_mbps,loss_pct\n0,8\n1,,50\n2,4,\n");
    EXPECT_DOUBLE_EQ(trace.bitsPerSecond.value().at(1500ms, 0), 8e6);
    EXPECT_DOUBLE_EQ(trace.lossRate.value().at(0s, 0.1), 0.1);
    EXPECT_DOUBLE_EQ(trace.lossRate.value().at(2500ms, 0.1), 0.5);
    EXPECT_FALSE(trace.delaySeconds);
    EXPECT_EQ(read("time_s,rate_mbps\n0,\n1,0\n").bitsPerSecond.value().whenSummed(1s, 1000, 1e6), 2001ms);
}

TEST(LinkTrace, AFrameIsSentAtEachRateThatItMeets)
{
    const Steps rate = read("time_s,rate_mbps\n0,1\n1,0\n2,2\n").bitsPerSecond.value();
    EXPECT_EQ(rate.whenSummed(0s, 1000, 0), 1ms);
    EXPECT_EQ(rate.whenSummed(999ms, 3000, 0), 2001ms);
    EXPECT_EQ(rate.whenSummed(2999ms, 3000, 0), 3001ms);
}

TEST(LinkTrace, MahimahisOpportunitiesAreSharedWastedAndRepeated)
{
    DeliveryOpportunities link = read("2\n2\n5\n10\n").opportunities.value();
    EXPECT_EQ(link.take(0ms, 1514), 2ms);
    EXPECT_EQ(link.take(2ms, 1000), 2ms);
    EXPECT_EQ(link.take(2ms, 1000), 5ms);
    EXPECT_EQ(link.take(6ms, 100), 10ms);
    EXPECT_EQ(link.take(10ms, 1514), 12ms);
    EXPECT_EQ(link.take(30ms, 1514), 30ms);
    EXPECT_EQ(link.take(30ms, 1), 32ms);
}

TEST(LinkTrace, FilesAsPeopleSaveThemMeanTheSame)
{
    for (const char *text : {
             "time_s,rate_mbps,loss_pct\n0,1.5,2\n0.5,3,0",
             "\xEF\xBB\xBFtime_s,rate_mbps,loss_pct\r\n0,1.5,2\r\n0.5,3,0\r\n,,\r\n\r\n",
             "time_s;rate_mbps;loss_pct\r0;1,500;2\r0,5;3;0\r",
             "time_s\trate_mbps\tloss_pct\n0\t1,5\t2 %\n0,5\t3\t0%\n",
             "Drive test, Monday\n\n# by bus\ntime_s,rate_mbps,loss_pct,\n0,1.5,2,\n5E-1,3,0\n",
             " Time_s , \"Rate_Mbps\" ,note,loss_pct\n\"0\",\"1,5\",\"a, b\",2\n0.5,3,,0\n",
             "# time_s,rate_mbps,loss_pct\n0.0e+00,1.5e+00,2\n# a tunnel\n0.5,3,0\n",
             "time_s,note,rate_mbps,loss_pct\n0,12\" dish,1.5,2\n0.5,\"a \"\"b\"\", c\",3,0\n",
             ",loss_pct,time_s,rate_mbps\n0,2.0,0.0,1.5\n1,0.0,0.5,3.0\n",
         }) {
        const LinkTrace trace = read(text);
        EXPECT_DOUBLE_EQ(trace.bitsPerSecond.value().at(499ms, 0), 1.5e6) << text;
        EXPECT_DOUBLE_EQ(trace.bitsPerSecond.value().at(500ms, 0), 3e6) << text;
        EXPECT_DOUBLE_EQ(trace.lossRate.value().at(1s, 0), 0.02) << text;
    }
}

TEST(LinkTrace, ABadFileIsRefusedWithItsLine)
{
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"\n", "the file is empty"},
        {std::string("t\0i\0", 4), "the file has zero bytes"},
        {"time_s,rate_mbps\n", "line 1 has the heading, but no row"},
        {"time_s,signal\n0,1\n", "line 1 needs one of the columns"},
        {"time_s,rate_kbps,delay_ms\n0,1,1\n", "line 1 has the column rate_kbps. Give it as rate_mbps"},
        {"time_s,delay_ms,delay_ms\n0,1,1\n", "line 1 has the column delay_ms twice"},
        {"time_s,rate_mbps\n0,0\n1,0\n", "line 1 has the column rate_mbps, which is 0 in every row"},
        {"time_s,rate_mbps\r\n\r\n0,1\r\n1,fast\r\n", "line 4 has rate_mbps = \"fast\", which is not a number"},
        {"time_s,rate_mbps\n0,nan\n", "line 2 has rate_mbps = \"nan\""},
        {"time_s,rate_mbps\n0,5 kbit\n", "line 2 has rate_mbps = \"5 kbit\""},
        {"time_s,delay_ms\n0,-1\n", "line 2 has delay_ms = \"-1\""},
        {"time_s,delay_ms\n0,\"1,500\"\n", "line 2 has delay_ms = \"1,500\", which may be a fraction or thousands"},
        {"time_s,loss_pct\n0,101\n", "line 2 has loss_pct = \"101\", which is not a number from 0 to 100"},
        {"time_s,rate_mbps\n0,1,5\n", "line 2 has 3 cells, and the heading has 2"},
        {"time_s,rate_mbps\n,1\n", "line 2 has no time_s"},
        {"time_s,rate_mbps\n0,1\n0,2\n", "line 3 has a time_s that is not after"},
        {"time_s,rate_mbps\n1,1\n2,2\n", "line 2 is the first row, so its time_s must be 0"},
        {"time_s,bandwidth_mbps,delay_ms\n0,1,1\n", "line 1 has the column bandwidth_mbps"},
        {"time_s,rate_mbps,latency_ms\n0,1,1\n", "line 1 has the column latency_ms"},
        {"time_s,rate_mbps,packet_loss_pct\n0,1,1\n", "line 1 has the column packet_loss_pct"},
        {"time_s,rate_mbps\n0,1\n#N/A,2\n", "line 3 has time_s = \"#N/A\""},
        {"time_s,note,rate_mbps\n0,\"open,1\n", "line 2 has a quotation that does not end"},
        {"time_s;delay_ms\n0;1.200\n0,5;3\n", "line 2 has delay_ms = \"1.200\", which may be"},
        {"seconds,rate_mbps\n0,1\n", "line 1 has \"seconds,rate_mbps\", but a file without the heading time_s"},
        {"5\n4\n", "line 2 has an earlier time"},
        {"0\n", "line 1 ends the trace at 0 ms"},
    };
    for (const auto& [text, start] : cases)
        EXPECT_EQ(mistakeIn(text).substr(0, start.size()), start);
}

TEST(FrameLoss, BurstsHaveTheirMeanLengthAtTheSameRate)
{
    for (const auto& [burst, expected] : {std::pair{1.0, 1 / 0.9}, {1.05, 1 / 0.9}, {2.0, 2.0}, {8.0, 8.0}}) {
        std::mt19937 random(1);
        FrameLoss loss;
        constexpr int FRAMES = 2'000'000;
        double lost = 0;
        double bursts = 0;
        bool wasLost = false;
        for (int frame = 0; frame < FRAMES; frame++) {
            const bool isLost = std::bernoulli_distribution(loss.chance(0.1, burst))(random);
            loss.onFrame(isLost);
            lost += isLost ? 1 : 0;
            bursts += isLost && !wasLost ? 1 : 0;
            wasLost = isLost;
        }
        EXPECT_NEAR(lost / FRAMES, 0.1, 0.003) << burst;
        EXPECT_NEAR(lost / bursts, expected, 0.03 * expected) << burst;
    }
}

} // namespace
} // namespace tunnelsim::protocol
