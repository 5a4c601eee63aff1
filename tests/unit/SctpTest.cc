#include "tunnelsim/carrier/sctp/rules/PathMonitor.h"
#include "tunnelsim/carrier/sctp/rules/Reassembly.h"
#include "tunnelsim/carrier/sctp/rules/SctpWindows.h"
#include "tunnelsim/carrier/sctp/rules/SendBufferLimit.h"
#include "tunnelsim/carrier/sctp/rules/SendMemory.h"

#include <gtest/gtest.h>

#include <random>

namespace tunnelsim::protocol {

namespace {

PathMonitor twoPaths(const PathSettings& settings = {})
{
    PathMonitor monitor(settings);
    for (int path = 0; path < 2; path++)
        monitor.onAcknowledged(monitor.add({}), {});
    return monitor;
}

std::vector<int> readAll(Reassembly<int>& buffer)
{
    std::vector<int> contents;
    while (buffer.canRead())
        contents.push_back(buffer.read().content);
    return contents;
}

} // namespace

TEST(PathMonitor, QuickFailoverLeavesAtTheFirstTimeoutProbesAndReturns)
{
    PathMonitor monitor = twoPaths();
    const Time now = std::chrono::seconds(5);
    monitor.onDataTimeout(0, now);
    EXPECT_EQ(monitor.state(0), PathState::PotentiallyFailed);
    EXPECT_EQ(monitor.current(), 1U);
    EXPECT_FALSE(monitor.isUsable(0));
    EXPECT_TRUE(monitor.isDue(0, now));
    monitor.onAcknowledged(0, now);
    EXPECT_EQ(monitor.current(), 0U);
}

TEST(PathMonitor, WithoutFailBackItStays)
{
    PathSettings settings;
    settings.failBack = false;
    PathMonitor monitor = twoPaths(settings);
    monitor.onDataTimeout(0, {});
    monitor.onAcknowledged(0, {});
    EXPECT_EQ(monitor.current(), 1U);
}

TEST(PathMonitor, WithoutQuickFailoverItLeavesAtTheSixthTimeout)
{
    PathSettings settings;
    settings.quickFailover = false;
    PathMonitor monitor = twoPaths(settings);
    for (int timeout = 0; timeout < 6; timeout++) {
        EXPECT_EQ(monitor.current(), 0U);
        EXPECT_EQ(monitor.alternativeTo(0), 1U);
        monitor.onDataTimeout(0, {});
    }
    EXPECT_EQ(monitor.current(), 1U);
}

TEST(PathMonitor, TheOnlyPathIsUsedUntilTheEleventhTimeout)
{
    PathMonitor monitor;
    monitor.onAcknowledged(monitor.add({}), {});
    for (int timeout = 0; timeout < 11; timeout++) {
        EXPECT_TRUE(monitor.isUsable(0));
        EXPECT_FALSE(monitor.isPeerUnreachable());
        monitor.onDataTimeout(0, {});
    }
    EXPECT_TRUE(monitor.isPeerUnreachable());
}

TEST(PathMonitor, ADeadSparePathDoesNotEndTheAssociation)
{
    PathMonitor monitor = twoPaths();
    for (int timeout = 0; timeout < 50; timeout++)
        monitor.onHeartbeatTimeout(1, {});
    EXPECT_EQ(monitor.state(1), PathState::Inactive);
    EXPECT_FALSE(monitor.isPeerUnreachable());
}

TEST(PathMonitor, AnUnconfirmedPathGetsNoData)
{
    PathMonitor monitor;
    monitor.onAcknowledged(monitor.add({}), {});
    monitor.setPrimary(monitor.add({}));
    monitor.onDataTimeout(0, {});
    EXPECT_EQ(monitor.current(), 0U);
    EXPECT_FALSE(monitor.isUsable(1));
    monitor.onAcknowledged(1, {});
    EXPECT_EQ(monitor.current(), 1U);
}

TEST(Reassembly, AGapHoldsBackOnlyTheOrderedMessagesOfItsStream)
{
    Reassembly<int> buffer;
    buffer.add({2, 0, 1, true, true, true, 10}, 2);
    buffer.add({3, 1, 0, true, true, true, 10}, 3);
    buffer.add({4, 0, 0, false, true, true, 10}, 4);
    EXPECT_EQ(readAll(buffer), (std::vector{3, 4}));
    buffer.add({1, 0, 0, true, true, true, 10}, 1);
    EXPECT_EQ(readAll(buffer), (std::vector{1, 2}));
    EXPECT_EQ(buffer.bytes(), 0);
}

TEST(Reassembly, AMessageThatFillsTheBufferIsReadInPartsUpToAGap)
{
    Reassembly<int> buffer;
    buffer.add({1, 0, 0, true, true, false, 10}, 1);
    buffer.readPart(1, false);
    EXPECT_EQ(buffer.bytes(), 10);
    buffer.readPart(1, true);
    EXPECT_EQ(buffer.bytes(), 0);
    buffer.add({2, 0, 0, true, false, false, 10}, 0);
    buffer.add({4, 0, 0, true, false, true, 10}, 0);
    buffer.readPart(2, false);
    EXPECT_EQ(buffer.bytes(), 10);
    buffer.add({3, 0, 0, true, false, false, 10}, 0);
    EXPECT_EQ(buffer.read().header.bytes, 40);
    EXPECT_EQ(buffer.bytes(), 0);
}

TEST(Reassembly, ShuffledFragmentsGiveWholeMessagesInOrderAcrossAWrapOfTheSequenceNumber)
{
    std::mt19937 random(5);
    Reassembly<int> buffer;
    int64_t tsn = 1;
    int expected = 0;
    for (int base = 0; base < 70000; base += 50) {
        std::vector<std::pair<DataHeader, int>> chunks;
        for (int number = base; number < base + 50; number++)
            for (int part = 0; part <= number % 3; part++)
                chunks.push_back(
                    {{tsn++, 0, static_cast<uint16_t>(number), true, part == 0, part == number % 3, 7}, number});
        std::shuffle(chunks.begin(), chunks.end(), random);
        for (const auto& [header, number] : chunks)
            buffer.add(header, number);
        for (; buffer.canRead(); expected++) {
            const auto message = buffer.read();
            ASSERT_EQ(message.content, expected);
            ASSERT_EQ(message.header.bytes, 7 * (expected % 3 + 1));
        }
    }
    EXPECT_EQ(expected, 70000);
}

TEST(PartialReliability, SkipsAnAbandonedMessageButNoReliableOne)
{
    // Stream 0 has TSN 1 (reliable), 2 and 3 (one message, abandoned) and 4. The first two are lost.
    AbandonedMessages abandoned;
    abandoned.add({2, 3, 0, 1});
    Reassembly<int> buffer;
    buffer.add({3, 0, 1, true, false, true, 10}, 3);
    buffer.add({4, 0, 2, true, true, true, 10}, 4);
    const auto hasArrived = [](int64_t tsn) { return tsn >= 3; };
    EXPECT_FALSE(abandoned.forwardFrom(0, hasArrived));

    buffer.add({1, 0, 0, true, true, true, 10}, 1);
    const ForwardTsn forward = abandoned.forwardFrom(1, hasArrived).value_or(ForwardTsn{});
    EXPECT_EQ(forward.newCumulativeTsn, 3);
    buffer.skip(forward);
    EXPECT_EQ(readAll(buffer), (std::vector{1, 4}));
    EXPECT_EQ(buffer.bytes(), 0);
    EXPECT_TRUE(abandoned.onCumulativeAck(4));
    EXPECT_TRUE(abandoned.empty());
}

TEST(PartialReliability, OneForwardClearsEveryGapUpToAMissingReliableMessage)
{
    // One stream. TSN 1, 3 and 6 are abandoned, 2 and 4 have arrived, and 5 is still to be retransmitted.
    AbandonedMessages abandoned;
    for (const int tsn : {1, 3, 6})
        abandoned.add({tsn, tsn, 0, tsn - 1});
    Reassembly<int> buffer;
    buffer.add({2, 0, 1, true, true, true, 10}, 2);
    buffer.add({4, 0, 3, true, true, true, 10}, 4);
    const ForwardTsn forward = abandoned.forwardFrom(0, [](int64_t tsn) { return tsn != 5; }).value_or(ForwardTsn{});
    EXPECT_EQ(forward.newCumulativeTsn, 3);
    buffer.skip(forward);
    EXPECT_EQ(readAll(buffer), (std::vector{2, 4}));
}

TEST(PathMonitor, APeerWithNoAddressLeftIsUnreachable)
{
    PathMonitor monitor = twoPaths();
    monitor.remove(0);
    EXPECT_FALSE(monitor.isPeerUnreachable());
    monitor.remove(1);
    EXPECT_TRUE(monitor.isPeerUnreachable());
}

TEST(SctpWindows, AFragmentWaitsForThePeersWindowUnlessItIsAProbe)
{
    const Fragment fragment{{1, 0, 1000}, 0, 1000};
    EXPECT_FALSE(mustWait(fragment, {true, true, 1000}, false));
    EXPECT_TRUE(mustWait(fragment, {true, true, 999}, false));
    EXPECT_FALSE(mustWait(fragment, {true, false, 0}, false));
}

TEST(SctpWindows, NagleHoldsOnlyAMessageThatWouldStartAPacketWhileDataIsOutstanding)
{
    const Fragment whole{{1, 0, 100}, 0, 100};
    const Fragment rest{{1, 0, 1552}, 1452, 100};
    EXPECT_TRUE(mustWait(whole, {true, true, 9000}, true));
    EXPECT_FALSE(mustWait(whole, {true, false, 9000}, true));
    EXPECT_FALSE(mustWait(whole, {false, true, 9000}, true));
    EXPECT_FALSE(mustWait(rest, {true, true, 9000}, true));
}

TEST(SctpWindows, AReceiverAdvertisesAQuarterOfItsBufferAndLinuxAnEighth)
{
    EXPECT_FALSE(isWorthAdvertising(25'999, 10'000, 64'000, false));
    EXPECT_TRUE(isWorthAdvertising(26'000, 10'000, 64'000, false));
    EXPECT_FALSE(isWorthAdvertising(17'999, 10'000, 64'000, true));
    EXPECT_TRUE(isWorthAdvertising(18'000, 10'000, 64'000, true));
}

TEST(SctpWindows, LinuxSendsFivePacketsForEachOccasion)
{
    EXPECT_EQ(linuxBurst(4, 1500, 1452, 1), 5);
    EXPECT_EQ(linuxBurst(4, 1500, 1452, 3), 15);
}

// Linux 6.12 showed a wmem_queued of 237,568 bytes for a writer of such messages.
TEST(SendMemory, AFullBufferWakesItsWriterWhenWholeMessagesHaveMadeRoom)
{
    constexpr int64_t LIMIT = 212'992;
    SendMemory memory;
    for (int lastTsn = 12; memory.hasRoom(LIMIT); lastTsn += 12)
        memory.onSent(memory.onWritten(16'384, 1452), lastTsn);
    EXPECT_EQ(memory.bytes(), 237'568);
    memory.onAcknowledged(23);
    EXPECT_EQ(memory.bytes(), 237'568 / 8 * 7);
    EXPECT_FALSE(memory.hasRoom(LIMIT));
    memory.onAcknowledged(24);
    EXPECT_TRUE(memory.hasRoom(LIMIT));
}

TEST(SctpWindows, ALossHalvesOneOfTheFlows)
{
    EXPECT_EQ(windowToHalve(80'000, 1) / 2, 40'000U);
    EXPECT_EQ(windowToHalve(80'000, 4) / 2, 3 * 20'000U + 10'000);
    EXPECT_EQ(windowToHalve(1'000'000'000, 1000) / 2, 999'500'000U);
}

TEST(SctpWindows, IdlenessHalvesTheWindowDownToFourPacketsAndNeverRaisesIt)
{
    EXPECT_EQ(windowAfterIdleRto(40'000, 1500), 20'000U);
    EXPECT_EQ(windowAfterIdleRto(10'000, 1500), 6000U);
    EXPECT_EQ(windowAfterIdleRto(1500, 1500), 1500U);
}

TEST(SendBufferLimit, AnUnimportantMessageCannotUseUpTheReserve)
{
    SendBufferLimit limit(16'000, 1000);
    EXPECT_EQ(limit.forPriority(1, true), 15'000);
    limit.onWritten(0, 9000);
    EXPECT_EQ(limit.forPriority(0, true), 16'000);
    limit.onWritten(1, 5000);
    limit.onWritten(1, 100);
    EXPECT_EQ(limit.forPriority(0, true) - (limit.forPriority(1, true) + 5000), 1000);
    EXPECT_EQ(limit.forPriority(0, false), 16'000);
    EXPECT_EQ(limit.forPriority(1, false), 16'000);
}

} // namespace tunnelsim::protocol
