#include "tunnelsim/net/rules/NatTable.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

using namespace std::chrono_literals;

using Kind = NatTable::Kind;

constexpr NatTimeouts TIMEOUTS{30s, 60s, 7440s, 240s};
constexpr NatTcpFlags SYN{true}, FIN{false, true}, RESET{false, false, true};
const NatTable::Endpoint TCP_INSIDE{Kind::Tcp, 1, 5000}, TCP_REMOTE{Kind::Tcp, 2, 22};
const NatTable::Endpoint INSIDE{Kind::Udp, 1, 5000}, REMOTE{Kind::Udp, 2, 4433}, OTHER{Kind::Udp, 2, 53};

TEST(NatTable, KeepsOnePortForAllDestinationsAndLetsOnlyThoseIn)
{
    NatTable table(TIMEOUTS);
    const int port = *table.translateOut(0s, INSIDE, REMOTE);
    EXPECT_EQ(table.translateIn(1s, port, REMOTE)->port, 5000);
    EXPECT_FALSE(table.translateIn(1s, port, OTHER));
    EXPECT_EQ(table.translateOut(2s, INSIDE, OTHER), port);
    EXPECT_TRUE(table.translateIn(3s, port, OTHER));
}

TEST(NatTable, OnlyOutgoingPacketsKeepAMappingAndItsSuccessorHasAnotherPort)
{
    NatTable table(TIMEOUTS);
    const int port = *table.translateOut(0s, INSIDE, REMOTE);
    table.translateOut(20s, INSIDE, REMOTE);
    EXPECT_TRUE(table.translateIn(49s, port, REMOTE));
    EXPECT_FALSE(table.translateIn(50s, port, REMOTE));
    EXPECT_NE(table.translateOut(51s, INSIDE, REMOTE), port);
    EXPECT_FALSE(table.translateIn(52s, port, REMOTE));
}

TEST(NatTable, RunsOutOfPortsUntilSomeExpire)
{
    NatTable table(TIMEOUTS);
    for (int port = 0; port <= NatTable::LAST_PORT - NatTable::FIRST_PORT; port++)
        ASSERT_TRUE(table.translateOut(0s, {Kind::Udp, 9, port}, REMOTE));
    EXPECT_FALSE(table.translateOut(1s, INSIDE, REMOTE));
    const int reused = *table.translateOut(30s, INSIDE, REMOTE);
    EXPECT_NE(table.translateOut(30s, {Kind::Udp, 9, 0}, REMOTE), reused);
    EXPECT_EQ(table.translateIn(31s, reused, REMOTE)->address, INSIDE.address);
}

TEST(NatTable, AnEstablishedConnectionIsIdleOnlyWhenBothEndsAre)
{
    NatTable table(TIMEOUTS);
    const int port = *table.translateOut(0s, TCP_INSIDE, TCP_REMOTE, SYN);
    EXPECT_FALSE(table.findInside(240s, port, TCP_REMOTE));
    ASSERT_TRUE(table.translateIn(1s, port, TCP_REMOTE, SYN));
    EXPECT_TRUE(table.translateIn(7440s, port, TCP_REMOTE));
    EXPECT_TRUE(table.findInside(14879s, port, TCP_REMOTE));
    EXPECT_FALSE(table.findInside(14880s, port, TCP_REMOTE));
}

TEST(NatTable, AConnectionThatBothEndsCloseOrOneResetsSoonExpires)
{
    for (const NatTcpFlags last : {FIN, RESET}) {
        NatTable table(TIMEOUTS);
        const int port = *table.translateOut(0s, TCP_INSIDE, TCP_REMOTE, SYN);
        table.translateIn(0s, port, TCP_REMOTE, SYN);
        table.translateOut(0s, TCP_INSIDE, TCP_REMOTE, FIN);
        ASSERT_TRUE(table.translateIn(1000s, port, TCP_REMOTE, last));
        EXPECT_TRUE(table.findInside(1239s, port, TCP_REMOTE));
        EXPECT_FALSE(table.findInside(1240s, port, TCP_REMOTE));

        EXPECT_EQ(table.translateOut(1100s, TCP_INSIDE, TCP_REMOTE, SYN), port);
        table.translateIn(1100s, port, TCP_REMOTE, SYN);
        EXPECT_TRUE(table.findInside(8000s, port, TCP_REMOTE));
    }
}

TEST(NatTable, AnErrorFindsOnlyAMappingThatHasSentToItsRemoteEnd)
{
    NatTable table(TIMEOUTS);
    EXPECT_FALSE(table.findPublicPort(0s, INSIDE, REMOTE));
    const int port = *table.translateOut(0s, INSIDE, REMOTE);
    EXPECT_EQ(table.findPublicPort(29s, INSIDE, REMOTE), port);
    EXPECT_FALSE(table.findPublicPort(29s, INSIDE, OTHER));
    EXPECT_FALSE(table.findPublicPort(30s, INSIDE, REMOTE));
}

} // namespace
} // namespace tunnelsim::protocol
