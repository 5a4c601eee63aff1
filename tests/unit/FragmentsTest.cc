#include "tunnelsim/net/rules/FragmentTable.h"
#include "tunnelsim/net/rules/PathMtuCache.h"
#include "tunnelsim/protocol/PacketMemory.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {
using namespace std::chrono_literals;

/// Each buffer counts its fragments.
using CountingTable = FragmentTable<int>;

CountingTable::Key packetNumber(int identification, uint32_t source = 1)
{
    return {source, 2, 17, identification};
}

// What SIOCOUTQ shows on Linux 6.12 for one datagram that waits behind a shaper.
TEST(PacketMemory, IsWhatLinuxCounts)
{
    EXPECT_EQ(packetMemory(29), 832);
    EXPECT_EQ(packetMemory(225), 832);
    EXPECT_EQ(packetMemory(226), 1280);
    EXPECT_EQ(packetMemory(673), 1280);
    EXPECT_EQ(packetMemory(674), 2304);
    EXPECT_EQ(packetMemory(1500, 1500), 2304);
    EXPECT_EQ(packetMemory(1544, 1500), 2304 + 832);
}

TEST(PathMtuCache, OnlyForgettingRaisesAnMtu)
{
    PathMtuCache cache(600s);
    cache.onReport(0s, 1, 1400);
    cache.onReport(1s, 1, 1450);
    cache.onReport(2s, 1, 0);
    EXPECT_EQ(cache.mtuTo(599s, 1, 1500), 1400);
    EXPECT_EQ(cache.mtuTo(599s, 1, 1300), 1300);
    EXPECT_EQ(cache.mtuTo(599s, 2, 1500), 1500);
    EXPECT_EQ(cache.mtuTo(600s, 1, 1500), 1500);
    cache.onReport(600s, 1, 1450);
    EXPECT_EQ(cache.mtuTo(601s, 1, 1500), 1450);
}

TEST(FragmentTable, ANumberThatComesAgainMuchLaterIsAnotherPacket)
{
    for (const auto& [between, source, held] : {std::tuple(63, 1, 2), {64, 1, 1}, {64, 3, 2}}) {
        CountingTable table(30s, 1 << 20);
        ++*table.admit(0s, packetNumber(0), 1);
        for (int other = 1; other <= between; other++)
            table.admit(0s, packetNumber(other, source), 1);
        EXPECT_EQ(++*table.admit(0s, packetNumber(0), 1), held);
    }
}

TEST(FragmentTable, UnfinishedPacketsShutOthersOutUntilTheyTimeOut)
{
    CountingTable table(30s, 3000);
    table.admit(0s, packetNumber(0), 2304);
    table.erase(packetNumber(0));
    EXPECT_NE(table.admit(0s, packetNumber(1), 2304), nullptr);
    EXPECT_NE(table.admit(1s, packetNumber(2), 2304), nullptr);
    EXPECT_EQ(table.admit(29s, packetNumber(3), 2304), nullptr);
    EXPECT_NE(table.admit(30s, packetNumber(3), 2304), nullptr);
}

} // namespace
} // namespace tunnelsim::protocol
