#include "QuicPair.h"

#include <gtest/gtest.h>

#include <numeric>

namespace tunnelsim::protocol::quic {
namespace {
using Kind = Event::Kind;

class QuicConnection : public testing::Test, public QuicPair {
  protected:
    void open()
    {
        connect();
        runFor(1s);
        log.clear();
    }

    void sendDatagrams(int count)
    {
        for (int number = 0; number < count; number++)
            client.end->sendDatagram(1300, number);
    }

    bool isFromClient(const Sent& sent) const { return sent.datagram.to == SERVER; }
};

TEST_F(QuicConnection, TheHandshakeTakesOneRoundTripInPaddedDatagrams)
{
    connect();
    runFor(1s);
    EXPECT_EQ(client.all(Kind::HandshakeDone), std::vector<Duration>{20ms});
    // As quic-go's: a hybrid hello takes two datagrams.
    EXPECT_EQ(std::count_if(log.begin(), log.end(), [](const Sent& sent) { return sent.at == 0s; }), 2);
    for (const Sent& sent : log)
        if (isFromClient(sent) && sent.datagram.packets.front().space == INITIAL) {
            EXPECT_EQ(sent.datagram.bytes(), 1350);
        }
}

TEST_F(QuicConnection, ALongChainMeetsTheAmplificationLimitAndCostsARoundTrip)
{
    settings = quicSettings("ML-DSA-65", "ML-DSA-65 ML-DSA-65");
    connect();
    runFor(15ms);
    EXPECT_NEAR(bytesTo(clientAddress), 3 * bytesTo(SERVER) - 675, 675);
    runFor(1s);
    EXPECT_EQ(server.all(Kind::AmplificationLimit).size(), 1U);
    EXPECT_EQ(client.all(Kind::HandshakeDone), std::vector<Duration>{40ms});
}

TEST_F(QuicConnection, AnUnansweredHelloIsRepeatedWithDoublingUntilItTimesOut)
{
    loss = 1;
    connect();
    runFor(1min);
    std::set<Time> times;
    for (const Sent& sent : log)
        times.insert(sent.at);
    EXPECT_EQ(times, (std::set<Time>{0ms, 200ms, 600ms, 1400ms, 3000ms}));
    EXPECT_EQ(client.end->failure(), "the handshake timed out");
}

TEST_F(QuicConnection, EverySecondPacketIsAcknowledgedAndALoneOneAfter25Ms)
{
    settings.discoversPathMtu = false;
    open();
    sendDatagrams(5);
    runFor(1s);
    std::vector<Time> acks;
    for (const Sent& sent : log)
        if (!isFromClient(sent))
            acks.push_back(sent.at);
    EXPECT_EQ(acks, (std::vector<Time>{1010ms, 1010ms, 1035ms}));
    EXPECT_EQ(log.front().datagram.bytes(), 1300 + 1 + 7 + 16);
}

TEST_F(QuicConnection, ALostDatagramLowersTheWindowOnceAndIsNotRepeated)
{
    settings.discoversPathMtu = false;
    open();
    const int64_t before = client.end->path().window();
    drops = [&](const Sent&) { return log.size() == 1 || log.size() == 2; };
    sendDatagrams(10);
    runFor(1s);
    EXPECT_EQ(server.datagrams, 8);
    EXPECT_EQ(client.end->path().window(), before * 7 / 10);
    EXPECT_EQ(client.end->path().inFlightBytes(), 0);
}

TEST_F(QuicConnection, AMarkLowersTheWindowWithoutALoss)
{
    open();
    const int64_t before = client.end->path().window();
    drops = [&](Sent& sent) {
        sent.datagram.ecn = log.size() == 2 && sent.datagram.ecn == Ecn::Ect0 ? Ecn::Ce : sent.datagram.ecn;
        return false;
    };
    sendDatagrams(10);
    runFor(1s);
    EXPECT_EQ(server.datagrams, 10);
    EXPECT_EQ(client.end->path().window(), before * 7 / 10);
}

TEST_F(QuicConnection, AfterABurstOfTenPacketsArePaced)
{
    settings.discoversPathMtu = false;
    delay = 100ms;
    open();
    sendDatagrams(30);
    runFor(150ms);
    EXPECT_EQ(log.at(9).at, 1s);
    // Twice a window of 32 packets in a round trip.
    EXPECT_NEAR(inSeconds(log.at(29).at - log.at(10).at) / 19, 0.2 / 64, 0.0002);
}

TEST_F(QuicConnection, TheSearchEndsJustBelowThePathsMtu)
{
    for (const int limit : {1350, 1400, 1472}) {
        drops = [&](const Sent& sent) { return sent.datagram.bytes() > limit; };
        open();
        const int64_t window = client.end->path().window();
        for (int count = 0; count < 200; count++) {
            sendDatagrams(1);
            runFor(50ms);
        }
        EXPECT_NEAR(client.end->pathMtu() - ipAndUdpBytes(IpVersion::V4), std::min(limit, 1452) - 11, 11) << limit;
        EXPECT_EQ(client.end->path().window(), window);
    }
}

TEST_F(QuicConnection, AServerFollowsItsClientOnlyAfterAnAnswerFromTheNewAddress)
{
    open();
    const Address victim{9, 9};
    drops = [&](Sent& sent) {
        sent.from = isFromClient(sent) ? victim : sent.from;
        return false;
    };
    sendDatagrams(5);
    runFor(5s);
    EXPECT_EQ(server.end->peer(), clientAddress);
    EXPECT_LE(bytesTo(victim), 3 * bytesTo(SERVER));

    drops = [](Sent&) { return false; };
    clientAddress = {3, 6000};
    client.end->onRouteChanged(now, 1472, true);
    runFor(1s);
    EXPECT_EQ(server.all(Kind::Migrated), std::vector<Duration>{20ms});
    EXPECT_EQ(server.end->peer(), clientAddress);
}

TEST_F(QuicConnection, KeepAlivesHoldAnIdleConnectionAndSilenceEndsIt)
{
    open();
    runFor(1h);
    EXPECT_FALSE(client.end->hasEnded());
    loss = 1;
    runFor(20s);
    EXPECT_FALSE(client.end->hasEnded());
    runFor(21s);
    EXPECT_EQ(client.end->failure(), "the connection has been silent for its maxIdleTimeout");
}

TEST_F(QuicConnection, ALossHoldsBackOnlyItsOwnStream)
{
    settings.discoversPathMtu = false;
    open();
    drops = [&](const Sent&) { return log.size() == 1; };
    for (int number = 0; number < 8; number++)
        client.write(number % 2, 1300, number);
    runFor(15ms);
    EXPECT_EQ(server.messages, (std::map<int, std::vector<int>>{{1, {1, 3, 5, 7}}}));
    runFor(20ms);
    EXPECT_EQ(server.messages[0], (std::vector{0, 2, 4, 6}));
}

TEST_F(QuicConnection, AReaderThatPausesStopsTheSenderAtItsWindow)
{
    open();
    server.reads = false;
    client.write(0, 20 << 20, 1);
    runFor(5s);
    EXPECT_EQ(client.end->unsentBytes(), (20 << 20) - (512 << 10));
    EXPECT_EQ(client.end->limit(), SendLimit::PeerWindow);
    server.reads = true;
    runFor(5s);
    EXPECT_EQ(server.messages[0], std::vector{1});
}

TEST(Quic, EveryStreamArrivesInOrderUnderLossAndDisorderWithEveryController)
{
    const std::vector<std::string> controllers{"", "reno", "cubic", "bbr"};
    const std::vector<std::string> schedulers{"round_robin", "fcfs", "priority", "per_packet", "fair_bandwidth"};
    std::vector<int> numbers(40);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (uint64_t seed = 0; seed < 200; seed++) {
        SCOPED_TRACE(seed);
        QuicPair pair;
        pair.random.seed(seed);
        pair.settings = seed % 3 == 0 ? quicSettings("ML-DSA-87") : quicSettings();
        pair.settings.handshakeTimeout = pair.settings.idleTimeout = 1h;
        pair.settings.maxWindow = seed % 7 == 0 ? 4096 : 1 << 20;
        pair.settings.scheduler = schedulers[seed % 5];
        if (seed % 4 > 0)
            pair.settings.controller = controllerNamed(controllers[seed % 4]);
        pair.loss = 0.15;
        pair.jitter = seed % 2 * 15ms;
        pair.connect();
        for (const QuicPair::Side *side : {&pair.client, &pair.server}) {
            for (const int number : numbers)
                for (int stream = 0; stream < 3; stream++)
                    side->write(stream, static_cast<int64_t>(1 + pair.random() % 3000), number);
            side->end->finish();
        }
        pair.runFor(10h);
        for (const QuicPair::Side *side : {&pair.client, &pair.server}) {
            ASSERT_EQ(side->messages, (std::map<int, std::vector<int>>{{0, numbers}, {1, numbers}, {2, numbers}}));
            ASSERT_TRUE(side->end->hasEnded());
            ASSERT_EQ(side->end->failure(), "");
        }
        for (const QuicPair::Sent& sent : pair.log)
            ASSERT_LE(sent.datagram.bytes(), MtuSearch::LONGEST);
    }
}

} // namespace
} // namespace tunnelsim::protocol::quic
