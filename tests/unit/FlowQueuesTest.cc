#include "tunnelsim/queue/rules/FlowQueues.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

using std::chrono::milliseconds;

/// The times at which a queue signals whose packets, one each millisecond, have all waited so long.
std::vector<int> signalsOf(CoDel& codel, int fromMs, int untilMs, int waitedMs, bool hasBacklog = true)
{
    std::vector<int> times;
    for (int now = fromMs; now < untilMs; now++)
        if (codel.signalsWith(milliseconds(now), milliseconds(waitedMs), hasBacklog))
            times.push_back(now);
    return times;
}

TEST(CoDel, WaitsAnIntervalAndThenSignalsByTheInverseSquareRoot)
{
    CoDel codel({});
    // 100, and then 100, 70.7, 57.7 and 50 ms later.
    EXPECT_EQ(signalsOf(codel, 0, 400, 5), (std::vector{100, 200, 271, 329, 379}));
}

TEST(CoDel, LeavesAShortQueueAndALastPacketAlone)
{
    CoDel codel({});
    EXPECT_TRUE(signalsOf(codel, 0, 1000, 4).empty());
    EXPECT_TRUE(signalsOf(codel, 1000, 2000, 500, false).empty());
}

TEST(CoDel, ResumesAtItsLastRateOnlyIfTheLastEpisodeWasRecent)
{
    for (const auto& [pauseMs, spacingMs] : {std::pair{100, 50}, std::pair{2000, 100}}) {
        CoDel codel({});
        signalsOf(codel, 0, 400, 20);
        signalsOf(codel, 400, 400 + pauseMs, 0);
        const std::vector<int> again = signalsOf(codel, 400 + pauseMs, 700 + pauseMs, 20);
        EXPECT_EQ(again.at(1) - again.at(0), spacingMs);
    }
}

class FlowQueuesTest : public testing::Test {
  protected:
    /// A packet's id is 1000 times its flow, and its place there.
    void push(uint32_t flow, int packets, int64_t bytes, bool isMarkable = false)
    {
        for (int index = 0; index < packets; index++)
            queues.push({}, flow, {1000 * int64_t{flow} + counts[flow]++, bytes, isMarkable});
    }

    FlowQueues queues{{}, 1500};
    std::map<uint32_t, int> counts;
};

TEST_F(FlowQueuesTest, FlowsGetEqualBytesWhateverTheirPacketsSize)
{
    push(1, 100, 1500);
    push(2, 900, 100);
    std::map<int64_t, int> sent;
    for (int index = 0; index < 320; index++)
        sent[queues.pop({}).id / 1000]++;
    EXPECT_EQ(sent[1], 20);
    EXPECT_EQ(sent[2], 300);
}

TEST_F(FlowQueuesTest, ANewFlowGoesFirstButCannotStayNew)
{
    push(1, 10, 1500);
    push(2, 10, 1500);
    for (int index = 0; index < 4; index++)
        queues.pop({});
    push(3, 1, 100);
    EXPECT_EQ(queues.pop({}).id, 3000);
    int others = 0;
    for (int index = 0; index < 6; index++) {
        push(3, 1, 1500);
        others += queues.pop({}).id < 3000 ? 1 : 0;
    }
    EXPECT_GE(others, 3);
}

TEST_F(FlowQueuesTest, ALatePacketIsMarkedIfItCanBeAndElseDropped)
{
    for (const bool isMarkable : {false, true}) {
        queues = FlowQueues({}, 1500);
        counts.clear();
        push(1, 10, 1500, isMarkable);
        queues.pop(milliseconds(10));
        const FlowQueues::Departure departure = queues.pop(milliseconds(110));
        EXPECT_EQ(departure.isMarked, isMarkable);
        EXPECT_EQ(departure.id, isMarkable ? 1001 : 1002);
        EXPECT_EQ(departure.dropped.size(), isMarkable ? 0 : 1);
    }
}

TEST_F(FlowQueuesTest, APacketAlwaysComesOutHoweverLateAllAre)
{
    push(1, 50, 1500);
    push(2, 3, 60);
    size_t gone = 0;
    for (int seconds = 1; gone < 53; seconds++)
        gone += queues.pop(std::chrono::seconds(seconds)).dropped.size() + 1;
    EXPECT_EQ(gone, 53);
}

TEST_F(FlowQueuesTest, AnOverflowCostsTheFlowWithMostBytesItsOlderHalf)
{
    push(1, 20, 100);
    push(2, 4, 1500);
    EXPECT_EQ(queues.shedLongestFlow(), (std::vector<int64_t>{2000, 2001}));
    push(3, 500, 1500);
    EXPECT_EQ(queues.shedLongestFlow().size(), 64);
}

TEST_F(FlowQueuesTest, ARemovedPacketLeavesTheOthersInOrder)
{
    push(1, 3, 100);
    queues.remove(1001);
    EXPECT_EQ(queues.pop({}).id, 1000);
    EXPECT_EQ(queues.pop({}).id, 1002);
}

} // namespace
} // namespace tunnelsim::protocol
