#include "tunnelsim/security/wireguard/rules/CookieChecker.h"
#include "tunnelsim/security/wireguard/rules/WireGuardPeer.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

namespace tunnelsim::protocol::wireguard {
namespace {
using namespace std::chrono_literals;

/// Two peers 10 ms apart. The client is side 0.
struct Peers {
    struct Sent {
        Time at;
        size_t side;
        Message message;
    };

    explicit Peers(Duration persistent = Duration::max())
        : ends{Peer(1, persistent, std::ref(random)), Peer(1, Duration::max(), std::ref(random))}
    {
        ends[0].sendKeepAlive(now);
    }

    void runFor(Duration duration)
    {
        for (const Time end = now + duration;;) {
            for (size_t side = 0; side < 2; side++)
                for (const Message& message : ends.at(side).takeMessages()) {
                    log.push_back({now, side, message});
                    if (isLinkUp)
                        inFlight.emplace(now + 10ms, log.back());
                }
            const Time arrival = inFlight.empty() ? Time::max() : inFlight.begin()->first;
            const Time next = std::min({arrival, ends[0].deadline(), ends[1].deadline()});
            now = std::min(next, end);
            if (next > end)
                return;
            if (next == arrival) {
                const Sent sent = inFlight.extract(inFlight.begin()).mapped();
                delivered += ends.at(1 - sent.side).receive(now, sent.message) && sent.message.data.has_value() ? 1 : 0;
            }
            for (Peer& peer : ends)
                peer.onTime(now);
        }
    }

    void sendEverySecond(size_t side, int seconds)
    {
        for (int count = 0; count < seconds; count++) {
            ends.at(side).send(now, 96, count);
            runFor(1s);
        }
    }

    std::vector<double> times(size_t side, const std::string& name) const
    {
        std::vector<double> found;
        for (const Sent& sent : log)
            if (sent.side == side && sent.message.name() == name)
                found.push_back(inSeconds(sent.at));
        return found;
    }

    std::mt19937_64 random{1};
    std::array<Peer, 2> ends;
    Time now{};
    bool isLinkUp = true;
    int delivered = 0;
    std::vector<Sent> log;
    std::multimap<Time, Sent> inFlight;
};

TEST(WireGuard, AHandshakeIsThreeMessagesAndThenSilence)
{
    Peers peers;
    peers.runFor(1h);
    std::vector<int> sizes;
    for (const Peers::Sent& sent : peers.log) {
        sizes.push_back(sent.message.wireBytes());
        EXPECT_EQ(bytesOf(sent.message).size(), sizes.back());
    }
    EXPECT_EQ(sizes, (std::vector{148, 92, 32}));
    EXPECT_EQ(peers.ends[0].deadline(), Time::max());
}

TEST(WireGuard, PaddingStopsAtTheDevicesMtu)
{
    EXPECT_EQ(paddedBytes(52, 1420), 64);
    EXPECT_EQ(paddedBytes(1408, 1420), 1408);
    EXPECT_EQ(paddedBytes(1409, 1420), 1420);
    EXPECT_EQ(paddedBytes(1409, 0), 1424);
}

TEST(WireGuard, AnInitiationIsRepeatedEveryFiveSecondsAndThenGivenUp)
{
    Peers peers;
    peers.isLinkUp = false;
    peers.runFor(1h);
    const std::vector<double> attempts = peers.times(0, "Initiation");
    ASSERT_EQ(attempts.size(), 20U);
    for (size_t index = 1; index < attempts.size(); index++)
        EXPECT_NEAR(attempts[index] - attempts[index - 1], 5 + 1.0 / 6, 1.0 / 6);
    EXPECT_EQ(peers.ends[0].takeEvents().back().kind, Event::Kind::GaveUp);
}

TEST(WireGuard, AnInitiatorThatSendsRenewsItsKeysEveryTwoMinutesAndLosesNothing)
{
    Peers peers;
    peers.runFor(500ms);
    peers.sendEverySecond(0, 300);
    EXPECT_EQ(peers.times(0, "Initiation"), (std::vector{0.0, 120.5, 241.5}));
    EXPECT_TRUE(peers.times(1, "Initiation").empty());
    EXPECT_EQ(peers.delivered, 300);
}

TEST(WireGuard, AReceiverWithNothingToSaySendsAKeepAliveAfterTenSeconds)
{
    Peers peers;
    peers.runFor(1s);
    peers.sendEverySecond(0, 1);
    peers.runFor(1min);
    EXPECT_EQ(peers.times(1, "KeepAlive"), std::vector{11.01});
    EXPECT_EQ(peers.times(0, "Initiation").size(), 1U);
}

TEST(WireGuard, DataWithoutAnAnswerBringsAHandshakeAfterFifteenSeconds)
{
    Peers peers;
    peers.runFor(1s);
    peers.isLinkUp = false;
    peers.sendEverySecond(0, 16);
    ASSERT_EQ(peers.times(0, "Initiation").size(), 2U);
    EXPECT_NEAR(peers.times(0, "Initiation")[1], 16 + 1.0 / 6, 1.0 / 6);
}

TEST(WireGuard, AfterThreeMinutesOfSilenceEitherEndShakesHandsForItsPacket)
{
    Peers peers;
    peers.runFor(181s);
    peers.sendEverySecond(1, 1);
    EXPECT_EQ(peers.times(1, "Initiation"), std::vector{181.0});
    EXPECT_EQ(peers.times(1, "Data"), std::vector{181.02});
    EXPECT_EQ(peers.delivered, 1);
}

TEST(WireGuard, OnlyTheLatestPacketsWaitForKeys)
{
    Peers peers;
    for (int count = 0; count < 200; count++)
        peers.ends[0].send(peers.now, 96, count);
    peers.runFor(1s);
    EXPECT_EQ(peers.delivered, 129);
}

TEST(WireGuard, PersistentKeepAlivesFillASilence)
{
    Peers peers(25s);
    peers.runFor(80s);
    EXPECT_EQ(peers.times(0, "KeepAlive"), (std::vector{0.02, 25.02, 50.02, 75.02}));
}

TEST(WireGuard, NoMessageCountsTwice)
{
    Peers peers;
    peers.runFor(1s);
    peers.sendEverySecond(0, 2);
    for (const Peers::Sent& sent : peers.log)
        EXPECT_FALSE(peers.ends.at(1 - sent.side).receive(peers.now, sent.message)) << sent.message.name();
}

TEST(WireGuard, UnderLoadOnlyTheCookieOfTheSourceAdmitsAHandshake)
{
    CookieChecker checker(2, 7);
    Message initiation{Type::Initiation};
    EXPECT_FALSE(checker.check(0s, initiation, {1, 1}));
    EXPECT_FALSE(checker.check(0s, initiation, {2, 1}));
    const Message reply = checker.check(0s, initiation, {3, 1}).value_or(Message{});
    EXPECT_EQ(reply.wireBytes(), 64);
    initiation.cookie = reply.cookie;
    EXPECT_TRUE(checker.check(5s, initiation, {4, 1}));
    EXPECT_FALSE(checker.check(5s, initiation, {3, 1}));
    EXPECT_TRUE(checker.check(121s, initiation, {3, 1}));
    for (int handled = 0; handled < 3; handled++)
        checker.onHandled();
    EXPECT_TRUE(checker.check(121900ms, initiation, {4, 1}));
    EXPECT_FALSE(checker.check(122s, initiation, {4, 1}));
}

} // namespace
} // namespace tunnelsim::protocol::wireguard
