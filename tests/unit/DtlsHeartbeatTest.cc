#include "DtlsPair.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol::dtls {
namespace {

using Kind = Event::Kind;
using Packet = DtlsPair::Packet;

struct DtlsHeartbeat : testing::Test, DtlsPair {
    DtlsHeartbeat() { client.settings.heartbeat.interval = 10s; }
};

TEST_F(DtlsHeartbeat, IsEchoedWithItsPaddingAfterEachSilence)
{
    connect();
    runFor(35s);
    const std::vector<Packet> requests = sent(Content::HeartbeatRequest), responses = sent(Content::HeartbeatResponse);
    ASSERT_EQ(requests.size(), 3U);
    ASSERT_EQ(responses.size(), 3U);
    for (size_t index = 0; index < 3; index++) {
        const Record& response = responses[index].datagram.records[0];
        EXPECT_EQ(response.heartbeat.payload.number, requests[index].datagram.records[0].heartbeat.payload.number);
        EXPECT_EQ(response.plaintextBytes, 3 + 8 + 16);
        EXPECT_EQ(requests[index].at, 60ms + (index + 1) * 10s);
    }
}

TEST_F(DtlsHeartbeat, IsNeededWhileEitherDirectionIsSilent)
{
    connect();
    runFor(1s);
    for (int second = 0; second < 60; second++) {
        sendNumber(server, second);
        if (second < 30)
            sendNumber(client, second);
        runFor(1s);
    }
    ASSERT_FALSE(sent(Content::HeartbeatRequest).empty());
    EXPECT_EQ(sent(Content::HeartbeatRequest)[0].at, 40s);
}

TEST_F(DtlsHeartbeat, RepeatsOneRequestUntilThePeerIsDead)
{
    client.settings.timer.maxRetransmissions = 3;
    connect();
    runFor(1s);
    loss = 1;
    runFor(100s);
    const std::vector<Packet> requests = sent(Content::HeartbeatRequest);
    ASSERT_EQ(requests.size(), 4U);
    EXPECT_EQ(requests[3].at - requests[0].at, 7s);
    EXPECT_EQ(requests[3].datagram.records[0].heartbeat.payload.number, 1U);
    EXPECT_EQ(client.all(Kind::PeerDead).at(0).duration, 10s + 15s);
}

TEST_F(DtlsHeartbeat, AResponseWithAnotherPayloadDoesNotCount)
{
    connect();
    drops = [](const Packet& packet) { return packet.datagram.records[0].content == Content::HeartbeatResponse; };
    runFor(10500ms);
    Packet response = sent(Content::HeartbeatResponse).at(0);
    response.datagram.records[0].heartbeat.payload.number++;
    deliver(response);
    runFor(1s);
    EXPECT_EQ(sent(Content::HeartbeatRequest).size(), 2U);
}

TEST_F(DtlsHeartbeat, APeerThatForbidsThemOrLacksTheExtensionGetsNone)
{
    for (const HeartbeatMode mode : {HeartbeatMode::Forbidden, HeartbeatMode::Off}) {
        DtlsPair pair;
        pair.client.settings = client.settings;
        pair.server.settings.heartbeat = {mode, 10s};
        pair.connect();
        pair.runFor(15s);
        const std::vector<Packet> requests = pair.sent(Content::HeartbeatRequest);
        ASSERT_EQ(requests.size(), mode == HeartbeatMode::Forbidden ? 1U : 0U);
        EXPECT_TRUE(requests.empty() || !requests[0].toServer());
    }
}

TEST_F(DtlsHeartbeat, NoneIsSentOrAnsweredDuringAHandshake)
{
    server.settings.heartbeat.interval = 3s;
    connect();
    runFor(1s);
    drops = [](const Packet& packet) { return packet.datagram.records[0].isHandshake(); };
    client.end->renegotiate(now);
    runFor(60s);
    EXPECT_FALSE(sent(Content::HeartbeatRequest).empty());
    for (const Packet& request : sent(Content::HeartbeatRequest))
        EXPECT_FALSE(request.toServer());
    EXPECT_TRUE(sent(Content::HeartbeatResponse).empty());
}

TEST_F(DtlsHeartbeat, OneThatStatesMorePayloadThanItHasIsDroppedAndCounted)
{
    client.settings.heartbeat.overstatedBytes = 1;
    connect();
    runFor(10500ms);
    EXPECT_EQ(server.count(Kind::OverlongHeartbeat), 1U);
    EXPECT_TRUE(sent(Content::HeartbeatResponse).empty());
}

TEST_F(DtlsHeartbeat, IcmpBringsOneCheckAndNeverAClose)
{
    connect();
    runFor(1s);
    for (int error = 0; error < 50; error++)
        client.end->onUnreachable(now);
    runFor(1s);
    EXPECT_EQ(sent(Content::HeartbeatRequest).size(), 1U);
    EXPECT_EQ(client.end->failure(), "");
}

struct DtlsPathMtu : testing::Test, DtlsPair {
    DtlsPathMtu()
    {
        client.settings.heartbeat.discoversPathMtu = server.settings.heartbeat.discoversPathMtu = true;
        drops = [this](const Packet& packet) {
            const int limit = packet.toServer() ? forwardMtu : reverseMtu;
            const bool isTooBig =
                packet.datagram.dontFragment && packet.datagram.bytes() + ipAndUdpBytes(IpVersion::V4) > limit;
            if (isTooBig && icmp)
                (packet.toServer() ? client : server).end->onTooBig(now, limit);
            return isTooBig;
        };
    }

    void settle()
    {
        for (int step = 0; step < 3000; step++)
            runFor(10ms); // an ICMP error above leaves output for the next step
    }

    int forwardMtu = 1400;
    int reverseMtu = 1500;
    bool icmp = false;
};

TEST_F(DtlsPathMtu, WithoutIcmpIsTheLargestCommonValueThatFitsEachDirection)
{
    connect();
    settle();
    const Event found = client.all(Kind::PathMtuFound).at(0);
    EXPECT_EQ(std::tuple(found.value, found.probes, found.duration), std::tuple(1372, 4, Duration(3020ms)));
    EXPECT_EQ(client.end->packetBytes(), 1372 - 28 - 13 - 16);
    EXPECT_EQ(server.end->pathMtu(), 1500);
}

TEST_F(DtlsPathMtu, WithIcmpIsExact)
{
    icmp = true;
    reverseMtu = 333;
    connect();
    settle();
    EXPECT_EQ(client.end->pathMtu(), 1400);
    EXPECT_EQ(client.all(Kind::PathMtuFound).at(0).probes, 2);
    EXPECT_EQ(server.end->pathMtu(), 333);
}

TEST_F(DtlsPathMtu, AResponseThatComesAfterTheTimeoutStillCounts)
{
    delay = 800ms;
    connect();
    settle();
    EXPECT_EQ(client.end->pathMtu(), 1372);
    EXPECT_EQ(server.end->pathMtu(), 1500);
}

TEST_F(DtlsPathMtu, AHandshakeBacksOffWhereLargeDatagramsVanish)
{
    forwardMtu = reverseMtu = 300;
    connect();
    settle();
    EXPECT_TRUE(client.end->isEstablished());
    EXPECT_EQ(client.end->pathMtu(), 68);
}

TEST_F(DtlsPathMtu, IsSoughtAgainAndAnOutageIsNotASmallMtu)
{
    connect();
    settle();
    forwardMtu = 1500;
    runFor(560s);
    loss = 1;
    runFor(40s);
    loss = 0;
    runFor(100s);
    EXPECT_EQ(client.end->pathMtu(), 1500);
    EXPECT_EQ(server.all(Kind::PathMtuFound).at(1).value, 1500);
}

struct DtlsMobility : testing::Test, DtlsPair {
    static constexpr Address VICTIM{66, 66};
    static constexpr Address MOVED{3, 6000};

    DtlsMobility() { client.settings.mobility = server.settings.mobility = true; }

    void open()
    {
        connect();
        runFor(1s);
        log.clear();
    }

    /// A fresh, valid record that reaches the server from another address.
    void forgeSource()
    {
        const Address own = std::exchange(clientAddress, VICTIM);
        sendNumber(client, -1);
        runFor(0s);
        clientAddress = own;
    }
};

TEST_F(DtlsMobility, TheIdentifierBeginsWhenTheSendingSideChangesAfterTheHellos)
{
    connect();
    runFor(1s);
    std::vector<std::optional<uint32_t>> identifiers;
    for (const Packet& packet : log)
        identifiers.push_back(packet.datagram.records.back().connectionId);
    EXPECT_EQ(identifiers, (std::vector<std::optional<uint32_t>>{{}, {}, {}, {}, 9, 7}));
    EXPECT_EQ(client.end->packetBytes(), 1500 - 28 - 17 - 16);
}

TEST_F(DtlsMobility, DataStaysOnTheOldAddressForOneRoundTrip)
{
    open();
    clientAddress = MOVED;
    sendNumber(client, 1);
    runFor(15ms);
    EXPECT_EQ(server.data, std::vector{1});
    sendNumber(server, 2);
    runFor(20ms);
    sendNumber(server, 3);
    runFor(1s);
    EXPECT_EQ(client.data, std::vector{3});
    EXPECT_EQ(server.all(Kind::AddressVerified).at(0).duration, 20ms);
    EXPECT_EQ(server.count(Kind::HandshakeDone), 1U);
}

TEST_F(DtlsMobility, AClientThatKnowsOfItsMoveNeedsNoData)
{
    open();
    clientAddress = MOVED;
    client.end->onRouteChanged(now, 1500);
    runFor(30ms);
    EXPECT_EQ(server.end->peer(), MOVED);
}

TEST_F(DtlsMobility, EachForgedSourceGetsOneRequestThatIsNeverRepeatedAndBlocksNoMove)
{
    open();
    for (int forgery = 0; forgery < 100; forgery++) {
        forgeSource();
        if (forgery == 50) {
            clientAddress = MOVED;
            sendNumber(client, 1);
        }
        sendNumber(server, forgery);
        runFor(1ms);
    }
    runFor(1000s);
    int toVictim = 0;
    for (const Packet& packet : log)
        if (packet.datagram.to == VICTIM) {
            toVictim++;
            EXPECT_EQ(packet.datagram.records.at(0).content, Content::HeartbeatRequest);
        }
    EXPECT_EQ(toVictim, 100);
    EXPECT_EQ(server.all(Kind::AddressVerified).at(0).duration, 20ms);
    EXPECT_EQ(server.end->peer(), MOVED);
}

TEST_F(DtlsMobility, AReplayFromElsewhereGetsNothing)
{
    open();
    sendNumber(client, 1);
    runFor(1s);
    Packet copy = log.back();
    copy.from = VICTIM;
    deliver(copy);
    runFor(1s);
    EXPECT_EQ(log.size(), 1U);
}

TEST(DtlsAddressVerifier, AcceptsNeitherAMadeUpNorAnOvertakenEcho)
{
    AddressVerifier verifier(42);
    const HeartbeatPayload first = verifier.challenge(1s, {2, 2}), second = verifier.challenge(2s, {3, 3});
    HeartbeatPayload madeUp = second;
    madeUp.address = Address{66, 66};
    const auto verifies = [&](const HeartbeatPayload& echoed) {
        Record response;
        response.heartbeat.payload = echoed;
        return verifier.verifies(response);
    };
    EXPECT_FALSE(verifies(madeUp));
    EXPECT_TRUE(verifies(second));
    EXPECT_FALSE(verifies(first));
}

TEST_F(DtlsMobility, ARecordThatWasLongOnTheOldPathDoesNotCallTheSessionBack)
{
    open();
    delay = 500ms;
    sendNumber(client, 1);
    runFor(0s);
    delay = 10ms;
    clientAddress = MOVED;
    sendNumber(client, 2);
    runFor(1s);
    EXPECT_EQ(server.data, (std::vector{2, 1}));
    EXPECT_EQ(server.end->peer(), MOVED);
    for (const Packet& request : sent(Content::HeartbeatRequest))
        EXPECT_EQ(request.datagram.to, MOVED);
}

TEST_F(DtlsMobility, APeerWithoutTheExtensionWorksUntilItMoves)
{
    for (const bool serverLacksIt : {false, true}) {
        DtlsPair pair;
        (serverLacksIt ? pair.client : pair.server).settings.mobility = true;
        pair.connect();
        pair.runFor(1s);
        pair.sendNumber(pair.client, 1);
        pair.runFor(1s);
        pair.clientAddress = MOVED;
        pair.sendNumber(pair.client, 2);
        pair.runFor(1s);
        EXPECT_EQ(pair.server.data, std::vector{1});
        for (const Packet& packet : pair.log)
            EXPECT_FALSE(packet.datagram.records.back().connectionId);
    }
}

TEST_F(DtlsMobility, FollowsManyMovesUnderLossReorderingAndDuplication)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        DtlsPair pair;
        pair.random.seed(seed);
        pair.client.settings.mobility = pair.client.settings.heartbeat.discoversPathMtu = true;
        pair.server.settings = pair.client.settings;
        pair.connect();
        pair.runFor(1s);
        pair.loss = pair.duplication = 0.2;
        pair.jitter = 100ms;
        for (int step = 0; step < 1000; step++) {
            if (step < 900 && pair.random() % 20 == 0)
                pair.clientAddress.port++;
            pair.sendNumber(pair.client, step);
            pair.runFor(20ms);
        }
        pair.runFor(1s);
        ASSERT_EQ(pair.server.end->peer(), pair.clientAddress) << seed;
        ASSERT_EQ(std::set(pair.server.data.begin(), pair.server.data.end()).size(), pair.server.data.size());
    }
}

} // namespace
} // namespace tunnelsim::protocol::dtls
