#include "tunnelsim/carrier/sctp/rules/StreamQueues.h"

#include <gtest/gtest.h>

#include <random>

namespace tunnelsim::protocol {

namespace {

constexpr int64_t PACKET = 1452;

struct Sender {
    explicit Sender(const std::string& scheduler) : queues(makeScheduler(scheduler)) {}

    void write(int stream, int64_t bytes, int priority = 0, double weight = 1)
    {
        queues.push({++written, stream, bytes, priority, weight});
    }

    std::optional<Fragment> send(bool startsPacket = true)
    {
        const std::optional<Fragment> fragment = queues.next(startsPacket, PACKET);
        if (fragment) {
            queues.onSent(*fragment);
            bytesByStream[fragment->message.stream] += fragment->bytes;
        }
        return fragment;
    }

    /// The streams of the next chunks, a digit each; "-" ends a packet early.
    std::string order(int chunks, bool startsPacket = true)
    {
        std::string streams;
        while (chunks-- > 0) {
            const std::optional<Fragment> fragment = send(startsPacket);
            streams += fragment ? std::to_string(fragment->message.stream) : "-";
        }
        return streams;
    }

    void backlog(int stream, int64_t bytes, double weight = 1)
    {
        for (int64_t total = 0; total < 1'000'000; total += bytes)
            write(stream, bytes, 0, weight);
    }

    StreamQueues queues;
    uint64_t written = 0;
    std::map<int, double> bytesByStream;
};

} // namespace

TEST(StreamScheduler, FirstComeFirstServedKeepsTheOrderOfWriting)
{
    Sender sender("fcfs");
    for (const int stream : {3, 3, 1, 2, 1, 3})
        sender.write(stream, 100);
    EXPECT_EQ(sender.order(7), "331213-");
}

TEST(StreamScheduler, InterleavedStreamsStayFairByBytesWhenFragmentsGetShorter)
{
    constexpr int64_t SHORTER = 500;
    StreamQueues queues(makeScheduler("fair_bandwidth"), PACKET);
    uint64_t number = 0;
    queues.push({++number, 0, 1'000'000, 0, 1});
    for (int count = 0; count < 2000; count++)
        queues.push({++number, 1, SHORTER, 0, 1});
    queues.setFragmentBytes(SHORTER);
    for (int count = 0; count < 1000; count++)
        queues.onSent(queues.next(true, SHORTER).value());
    EXPECT_NEAR(queues.unsentBytes(0), queues.unsentBytes(1), 4 * SHORTER);
}

TEST(StreamScheduler, AStreamKeepsItsShareWhenItsFirstMessagesExpire)
{
    for (const char *name : {"fair_bandwidth", "weighted_fair"}) {
        Sender sender(name);
        sender.backlog(0, 1000);
        uint64_t first = sender.written + 1;
        sender.backlog(1, 1000);
        for (int count = 0; count < 400; count++) {
            first += sender.send().value().message.stream == 1 ? 1 : 0;
            sender.queues.discard(1, first++);
        }
        EXPECT_NEAR(sender.bytesByStream[0], sender.bytesByStream[1], 2000) << name;
    }
}

TEST(StreamScheduler, RoundRobinTakesOneWholeMessageOfEachStream)
{
    Sender sender("round_robin");
    for (const int stream : {3, 3, 3, 1, 1})
        sender.write(stream, 100);
    sender.write(2, 3 * PACKET);
    EXPECT_EQ(sender.order(8), "12223133");
}

TEST(StreamScheduler, FairBandwidthSharesBytesWhereRoundRobinSharesMessages)
{
    for (const auto& [name, ratio] : {std::pair("fair_bandwidth", 1.0), {"round_robin", 14.0}}) {
        Sender sender(name);
        sender.backlog(1, 100);
        sender.backlog(2, 1400);
        sender.order(1200);
        EXPECT_NEAR(sender.bytesByStream[2] / sender.bytesByStream[1], ratio, 0.02 * ratio) << name;
    }
}

TEST(StreamScheduler, AnIdleStreamGainsNoCredit)
{
    for (const char *name : {"fair_bandwidth", "weighted_fair"}) {
        Sender sender(name);
        sender.write(2, 1000);
        sender.backlog(1, 1000);
        sender.order(500);
        sender.backlog(2, 1000);
        const std::string order = sender.order(100);
        EXPECT_NEAR(std::count(order.begin(), order.end(), '2'), 50, 1) << name;
    }
}

TEST(StreamScheduler, WeightedFairQueueingSharesByWeight)
{
    Sender sender("weighted_fair");
    sender.backlog(1, 1400, 1);
    sender.backlog(2, 300, 2);
    sender.backlog(3, 700, 5);
    sender.order(1500);
    EXPECT_NEAR(sender.bytesByStream[2] / sender.bytesByStream[1], 2, 0.04);
    EXPECT_NEAR(sender.bytesByStream[3] / sender.bytesByStream[1], 5, 0.1);
}

TEST(StreamScheduler, PriorityIsStrictAndEqualsTakeTurns)
{
    Sender sender("priority");
    for (int round = 0; round < 3; round++) {
        sender.write(1, 100, 1);
        sender.write(2, 100, 1);
    }
    EXPECT_EQ(sender.order(1), "1");
    sender.write(4, 100, 0);
    sender.write(3, 100, 2);
    EXPECT_EQ(sender.order(7), "4212123");
    EXPECT_TRUE(sender.queues.reservesBuffer());
}

TEST(StreamScheduler, PerPacketBundlesOneStreamOnly)
{
    Sender sender("per_packet");
    for (const int stream : {1, 2, 1, 2, 2})
        sender.write(stream, 100);
    EXPECT_EQ(sender.order(1), "1");
    EXPECT_EQ(sender.order(2, false), "1-");
    EXPECT_EQ(sender.order(1), "2");
    EXPECT_EQ(sender.order(2, false), "22");
}

TEST(StreamScheduler, OnlyPreemptiveInterruptsAMessageAndSendsItAgainWhole)
{
    for (const auto& [name, order] : {std::pair("priority", "112-"), {"preemptive", "2111"}}) {
        Sender sender(name);
        sender.write(1, 3 * PACKET, 1);
        sender.send();
        sender.write(2, 100, 0);
        if (sender.queues.shouldPreempt()) {
            EXPECT_EQ(sender.queues.rewind(), PACKET);
        }
        EXPECT_EQ(sender.order(4), order) << name;
        EXPECT_EQ(sender.queues.unsentBytes(), 0);
    }
}

TEST(StreamScheduler, EverySchedulerSendsEachMessageOnceAndInItsStreamsOrder)
{
    for (const auto& [name, factory] : schedulersByName()) {
        std::mt19937 random(3);
        Sender sender(name);
        std::map<int, uint64_t> lastByStream;
        uint64_t completed = 0;
        for (int step = 0; step < 5000 || sender.queues.unsentBytes() > 0; step++) {
            if (step < 5000 && random() % 3 == 0)
                sender.write(static_cast<int>(random() % 6), 1 + static_cast<int64_t>(random() % 5000),
                             static_cast<int>(random() % 3));
            if (sender.queues.shouldPreempt())
                sender.queues.rewind();
            if (const auto fragment = sender.send(random() % 2 == 0); fragment && fragment->isLast()) {
                ASSERT_GT(fragment->message.number, lastByStream[fragment->message.stream]) << name;
                lastByStream[fragment->message.stream] = fragment->message.number;
                completed++;
            }
        }
        EXPECT_EQ(completed, sender.written) << name;
    }
}

} // namespace tunnelsim::protocol
