#include "TcpPair.h"
#include "tunnelsim/carrier/tcp/rules/KeepAlive.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

using Action = KeepAlive::Action;

TEST(KeepAlive, SilentPeerGetsNineProbesAfterTwoHours)
{
    KeepAlive keepAlive(0s, linuxWithExactTimers());
    EXPECT_EQ(keepAlive.onDeadline(7199s, false), Action::Wait);
    for (int probe = 0; probe < 9; probe++) {
        ASSERT_EQ(keepAlive.deadline(), 7200s + probe * 75s);
        ASSERT_EQ(keepAlive.onDeadline(keepAlive.deadline(), false), Action::Probe);
    }
    EXPECT_EQ(keepAlive.deadline(), 7875s);
    EXPECT_EQ(keepAlive.onDeadline(7875s, false), Action::GiveUp);
}

TEST(KeepAlive, AnswerStartsTheSilenceAndTheCountAgain)
{
    TcpSettings settings = linuxWithExactTimers();
    settings.keepAliveProbes = 1;
    KeepAlive keepAlive(0s, settings);
    EXPECT_EQ(keepAlive.onDeadline(7200s, false), Action::Probe);
    keepAlive.onHeard(7201s);
    EXPECT_EQ(keepAlive.onDeadline(7275s, false), Action::Wait);
    EXPECT_EQ(keepAlive.deadline(), 14401s);
    EXPECT_EQ(keepAlive.onDeadline(14401s, false), Action::Probe);
}

TEST(KeepAlive, ConnectionWithUnacknowledgedDataIsNotProbed)
{
    KeepAlive keepAlive(0s, linuxWithExactTimers());
    EXPECT_EQ(keepAlive.onDeadline(7200s, true), Action::Wait);
    EXPECT_EQ(keepAlive.deadline(), 14400s);
}

} // namespace
} // namespace tunnelsim::protocol
