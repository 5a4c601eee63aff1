#include "tunnelsim/carrier/dccp/rules/DccpEndpoint.h"

#include <gtest/gtest.h>

#include <functional>
#include <set>

namespace tunnelsim::protocol::dccp {
namespace {

using namespace std::chrono_literals;
using State = Endpoint::State;

constexpr int64_t PACKET_BYTES = 1424;
constexpr Duration ONE_WAY = 20ms;

/// Two ends on a path that takes any number of packets at once.
struct DccpPair {
    explicit DccpPair(Duration margin = 200ms)
        : client(now, Role::Client, 1000, {PACKET_BYTES, margin}), server(now, Role::Server, 5000, {PACKET_BYTES})
    {
    }

    void deliver(Endpoint& from, Endpoint& to)
    {
        now += ONE_WAY;
        for (const Header& packet : from.takeOutput()) {
            wire.push_back(packet);
            if (!loses(packet))
                delivered += to.receive(now, packet) ? 1 : 0;
        }
    }

    void roundTrip()
    {
        deliver(client, server);
        deliver(server, client);
    }

    void open()
    {
        roundTrip();
        roundTrip();
    }

    /// Each round, the client sends all that its window allows.
    void sendFor(int rounds)
    {
        for (int round = 0; round < rounds; round++) {
            while (client.maySend())
                client.sendData(now, 1000);
            roundTrip();
        }
    }

    void expire(Endpoint& end)
    {
        now = end.deadline();
        end.onDeadline(now);
    }

    /// These are counted among the next packets with data, from 0.
    void loseData(std::set<int> which)
    {
        loses = [which = std::move(which), seen = 0](const Header& packet) mutable {
            return packet.hasData() && which.count(seen++) > 0;
        };
    }

    int64_t count(Type type) const
    {
        return std::count_if(wire.begin(), wire.end(), [&](const Header& packet) { return packet.type == type; });
    }

    int64_t window() const { return client.congestion().window(); }

    Time now{};
    Endpoint client;
    Endpoint server;
    std::function<bool(const Header&)> loses = [](const Header&) { return false; };
    std::vector<Header> wire;
    int delivered = 0;
};

TEST(DccpHandshake, HasTheLengthsOfLinux)
{
    DccpPair pair;
    pair.open();
    pair.client.sendData(pair.now, 1400);
    pair.roundTrip();
    std::vector<std::pair<std::string, int>> packets;
    for (const Header& packet : pair.wire)
        packets.emplace_back(packet.name(), bytesOf(packet, 1, 2).size());
    const decltype(packets) real{{"Request", 56}, {"Response", 80}, {"Ack", 52}, {"Ack", 44}, {"DataAck", 24}};
    EXPECT_EQ(packets, real);
    EXPECT_EQ(pair.server.state(), State::Open);
}

TEST(DccpHandshake, RepeatsItsRequestWithNewNumbersAndGivesUp)
{
    DccpPair pair;
    std::vector<int64_t> seconds;
    for (int64_t number = 1000; pair.client.state() == State::Request; number++) {
        EXPECT_EQ(pair.client.takeOutput().at(0).number, number);
        pair.expire(pair.client);
        seconds.push_back(pair.now / 1s);
    }
    EXPECT_EQ(seconds, (std::vector<int64_t>{3, 9, 21, 45, 93, 157, 221}));
    EXPECT_EQ(pair.client.failure(), "timed out");
}

TEST(DccpHandshake, SurvivesTheLossOfAnyOfItsPackets)
{
    for (const Type type : {Type::Request, Type::Response, Type::Ack}) {
        DccpPair pair;
        pair.loses = [type, lost = false](const Header& packet) mutable {
            return packet.type == type && !std::exchange(lost, true);
        };
        pair.open();
        EXPECT_NE(pair.server.state(), State::Open);
        pair.expire(pair.client);
        pair.open();
        EXPECT_EQ(pair.server.state(), State::Open);
    }
}

TEST(DccpHandshake, IsRefusedOnlyByAResetThatAnswersTheRequest)
{
    DccpPair pair;
    Header reset = resetFor(pair.client.takeOutput().at(0), ResetCode::NoConnection);
    reset.acknowledged++;
    pair.client.receive(pair.now, reset);
    EXPECT_EQ(pair.client.state(), State::Request);
    reset.acknowledged--;
    pair.client.receive(pair.now, reset);
    EXPECT_EQ(pair.client.failure(), "connection refused");
}

TEST(DccpAckVector, ReportsRunsNewestFirstUntilThePeerHasHeardOfThem)
{
    AckVector vector;
    for (const int64_t number : {10, 11, 12, 15, 16})
        vector.onReceived(number);
    EXPECT_EQ(vector.cells(), (wire::Bytes{1, 0xc0, 0xc0, 2}));
    EXPECT_EQ(receivedIn(vector.cells(), 16), (std::vector<Range>{{15, 17}, {10, 13}}));
    vector.onSentIn(70);
    vector.onReceived(14);
    vector.onReceived(18);
    vector.onAcknowledged(69);
    EXPECT_EQ(vector.cells(), (wire::Bytes{0, 0xc0, 2, 0xc0, 2}));
    vector.onAcknowledged(70);
    EXPECT_EQ(vector.cells(), (wire::Bytes{0, 0xc0}));
}

TEST(DccpAckVector, SplitsLongRunsAndFitsAHeader)
{
    AckVector vector;
    for (int64_t number = 0; number < 130; number++)
        vector.onReceived(number);
    EXPECT_EQ(vector.cells(), (wire::Bytes{63, 63, 1}));
    for (int64_t number = 131; number < 2000; number += 2)
        vector.onReceived(number);
    Header ack{Type::Ack};
    ack.ackVector = vector.cells();
    EXPECT_EQ(ack.wireBytes(), 24 + 512);
}

TEST(Ccid2, SlowStartAddsHalfAWindowEachRound)
{
    DccpPair pair;
    pair.open();
    EXPECT_EQ(pair.window(), 3);
    pair.sendFor(6);
    const int64_t before = pair.window();
    pair.sendFor(1);
    EXPECT_GT(before, 15);
    EXPECT_NEAR(static_cast<double>(pair.window()), 1.5 * static_cast<double>(before), 1);
}

TEST(Ccid2, LossesOfOneWindowHalveItOnceAndNothingIsSentAgain)
{
    DccpPair pair;
    pair.open();
    pair.sendFor(7);
    const int64_t before = pair.window();
    pair.loseData({0, 2, 4});
    pair.sendFor(1);
    EXPECT_EQ(pair.client.congestion().lost(), 3);
    EXPECT_GE(pair.window(), before / 2);
    EXPECT_LE(pair.window(), before / 2 + 4);
    EXPECT_EQ(pair.delivered, pair.count(Type::Data) + pair.count(Type::DataAck) - 3);
    const int64_t halved = pair.window();
    pair.sendFor(10);
    EXPECT_NEAR(static_cast<double>(pair.window() - halved), 10, 1);
}

TEST(Ccid2, LostAcksCostNothing)
{
    DccpPair pair;
    pair.open();
    pair.sendFor(4);
    pair.loses = [](const Header& packet) { return packet.type == Type::Ack && packet.number % 3 == 0; };
    pair.sendFor(5);
    EXPECT_EQ(pair.client.congestion().lost(), 0);
    EXPECT_GT(pair.window(), 25);
}

TEST(Ccid2, ALargeWindowRaisesTheAckRatioAndTheSequenceWindow)
{
    DccpPair pair;
    pair.open();
    pair.sendFor(14);
    pair.wire.clear();
    pair.sendFor(1);
    EXPECT_GT(pair.count(Type::DataAck), 300);
    EXPECT_LT(pair.count(Type::Ack), 40);
    EXPECT_EQ(pair.count(Type::Sync), 0);
}

TEST(Ccid2, ATimeoutLeavesOnePacketAndBacksOff)
{
    for (const Duration margin : {0ms, 200ms}) {
        DccpPair pair(margin);
        pair.open();
        pair.sendFor(12);
        pair.loses = [](const Header&) { return true; };
        const Time sentAt = pair.now;
        pair.sendFor(1);
        pair.expire(pair.client);
        const Duration first = pair.now - sentAt;
        EXPECT_GT(first, 2 * ONE_WAY + margin);
        // A packet that the Ack Ratio leaves over takes two round trips, which adds to the mean and the deviation.
        EXPECT_LT(first, 8 * ONE_WAY + margin);
        EXPECT_EQ(pair.window(), 1);
        EXPECT_TRUE(pair.client.maySend());
        EXPECT_NEAR(inSeconds(pair.client.deadline() - pair.now), 2 * inSeconds(first), 0.04);
    }
}

TEST(Ccid2, AnIdleWindowDecaysToTheFirst)
{
    DccpPair pair;
    pair.open();
    pair.sendFor(5);
    ASSERT_GT(pair.window(), 10);
    ASSERT_EQ(pair.client.congestion().inFlight(), 0);
    pair.now += 10s;
    pair.client.sendData(pair.now, 1000);
    EXPECT_EQ(pair.window(), 3);
}

TEST(DccpSync, BringsTheEndsTogetherAfterMoreLossesThanTheSequenceWindowAllows)
{
    DccpPair pair;
    pair.open();
    pair.sendFor(3);
    pair.loses = [](const Header&) { return true; };
    for (int timeout = 0; timeout < 100; timeout++) {
        pair.sendFor(1);
        pair.expire(pair.client);
    }
    pair.loseData({});
    pair.delivered = 0;
    pair.sendFor(1);
    EXPECT_EQ(pair.delivered, 0);
    EXPECT_EQ(pair.count(Type::Sync), 1);
    pair.sendFor(3);
    EXPECT_EQ(pair.count(Type::SyncAck), 1);
    EXPECT_GE(pair.delivered, 3);
}

TEST(DccpSync, AnswersAResetOutsideTheWindowAtMostEightTimesASecond)
{
    DccpPair pair;
    pair.open();
    for (int sent = 0; sent < 100; sent++)
        pair.server.receive(pair.now + sent * 10ms, {Type::Reset, 900000, 5000, ResetCode::Aborted});
    EXPECT_EQ(pair.server.state(), State::Open);
    EXPECT_EQ(pair.server.takeOutput().size(), 8);
}

TEST(DccpClose, EitherEndEndsBothInOrder)
{
    for (const bool byServer : {false, true}) {
        DccpPair pair;
        pair.open();
        (byServer ? pair.server : pair.client).close(pair.now);
        pair.open();
        EXPECT_EQ(pair.count(Type::CloseReq), byServer ? 1 : 0);
        EXPECT_EQ(pair.count(Type::Close), 1);
        EXPECT_EQ(pair.wire.back().type, Type::Reset);
        for (const Endpoint *end : {&pair.client, &pair.server}) {
            EXPECT_EQ(end->state(), State::Closed);
            EXPECT_EQ(end->failure(), "");
        }
    }
}

TEST(DccpClose, IsInOrderEvenIfItsResetIsLost)
{
    DccpPair pair;
    pair.open();
    pair.loses = [](const Header& packet) { return packet.type == Type::Reset; };
    pair.client.close(pair.now);
    pair.roundTrip();
    pair.expire(pair.client);
    pair.client.receive(pair.now, resetFor(pair.client.takeOutput().at(0), ResetCode::NoConnection));
    EXPECT_EQ(pair.client.state(), State::Closed);
    EXPECT_EQ(pair.client.failure(), "");
}

TEST(DccpClose, AnAbortResetsThePeer)
{
    DccpPair pair;
    pair.open();
    pair.client.abort("aborted");
    pair.roundTrip();
    EXPECT_EQ(pair.server.failure(), "connection reset");
}

} // namespace
} // namespace tunnelsim::protocol::dccp
