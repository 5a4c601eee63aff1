#include "TcpPair.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

void cutPath(TcpPair& pair)
{
    pair.fate = [](const TcpSender::Segment *) { return std::vector<Duration>{}; };
}

/// From the start of the silence.
Duration timeToGiveUp(TcpPair& pair)
{
    const Time start = pair.now;
    while (!pair.sender.hasGivenUp() && pair.now < start + 10000s)
        pair.runFor(100ms);
    return pair.now - start;
}

TEST(RetryLimit, FifteenRetransmissionsAreTheTimeThatLinuxDocuments)
{
    RetryLimit limit{TcpSettings{}};
    EXPECT_FALSE(limit.givesUpAtTimeout(0s, 0));
    EXPECT_FALSE(limit.givesUpAtTimeout(924599ms, 100));
    EXPECT_TRUE(limit.givesUpAtTimeout(924600ms, 1));
}

TEST(RetryLimit, TimeRunsFromTheFirstRetransmissionOfARecovery)
{
    TcpSettings settings;
    settings.maxRetransmissions = 2; // 1.4 s
    RetryLimit limit(settings);
    limit.onRetransmitted(1s);
    limit.onRecoveryEnded();
    limit.onRetransmitted(10s);
    limit.onRetransmitted(11s);
    EXPECT_FALSE(limit.givesUpAtTimeout(11399ms, 1));
    EXPECT_TRUE(limit.givesUpAtTimeout(11400ms, 1));
    EXPECT_FALSE(limit.givesUpAtTimeout(100s, 0)) << "the first timeout of a segment always retransmits";
}

TEST(RetryLimit, LargestLimitDoesNotOverflow)
{
    TcpSettings settings;
    settings.maxRetransmissions = std::numeric_limits<int>::max();
    RetryLimit limit(settings);
    limit.onRetransmitted(0s);
    EXPECT_FALSE(limit.givesUpAtTimeout(1000000s, 1));
}

TEST(RetryLimit, LongerTimeoutGetsFewerRetransmissionsButNoMoreTime)
{
    const auto silence = [](RetryRule rule) {
        TcpSettings settings = classic(); // a timeout of 1 s
        settings.maxRetransmissions = 8;  // 102.2 s
        settings.retryRule = rule;
        TcpPair pair(settings);
        cutPath(pair);
        pair.write(MSS);
        const Duration time = timeToGiveUp(pair);
        return std::pair(time, pair.retransmissions);
    };
    EXPECT_EQ(silence(RetryRule::Linux), std::pair(Duration(127s), 6));
    EXPECT_EQ(silence(RetryRule::Count), std::pair(Duration(127s + 120s + 120s), 8));
}

TEST(RetryLimit, EarlierOutageDoesNotShortenTheNext)
{
    TcpSettings settings = linuxWithExactTimers();
    settings.maxRetransmissions = 5; // 12.6 s
    TcpPair pair(settings);
    const TcpPair::Fate working = pair.fate;
    cutPath(pair);
    pair.write(MSS);
    pair.runFor(3s);
    pair.fate = working;
    pair.runFor(60s);
    ASSERT_TRUE(pair.sender.stream().allAcknowledged());
    cutPath(pair);
    pair.write(MSS);
    EXPECT_GT(timeToGiveUp(pair), 12600ms);
    EXPECT_TRUE(pair.sender.hasGivenUp());
}

TEST(RetryLimit, UnansweredWindowProbesAreCounted)
{
    TcpPair pair(linuxWithExactTimers(), true, 0);
    cutPath(pair);
    pair.write(MSS);
    pair.runFor(2000s);
    EXPECT_TRUE(pair.sender.hasGivenUp());
    EXPECT_EQ(pair.sent.size(), 15U);
}

/// The times of the repeated copies, and last that of giving up.
std::vector<Time> handshakeTimeouts(HandshakeRetries::Segment segment)
{
    HandshakeRetries retries(linuxWithExactTimers(), segment);
    std::vector<Time> times{retries.deadlineFrom(0s)};
    while (retries.onTimeout())
        times.push_back(retries.deadlineFrom(times.back()));
    return times;
}

TEST(HandshakeRetries, SynBacksOffOnlyAfterFiveTimeouts)
{
    EXPECT_EQ(handshakeTimeouts(HandshakeRetries::Segment::Syn),
              (std::vector<Time>{1s, 2s, 3s, 4s, 5s, 7s, 11s, 19s, 35s, 67s, 131s}));
}

TEST(HandshakeRetries, SynAckBacksOffFromTheStart)
{
    EXPECT_EQ(handshakeTimeouts(HandshakeRetries::Segment::SynAck), (std::vector<Time>{1s, 3s, 7s, 15s, 31s, 63s}));
}

} // namespace
} // namespace tunnelsim::protocol
