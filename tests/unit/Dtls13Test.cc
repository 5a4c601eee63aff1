#include "DtlsPair.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol::dtls {
namespace {
using Kind = Event::Kind;

constexpr const char *SUITE_12 = "ECDHE-ECDSA-AES128-GCM-SHA256";
constexpr const char *SUITE_13 = "TLS_AES_128_GCM_SHA256";

void prepare(DtlsPair& pair, const Settings& settings)
{
    pair.client.settings = pair.server.settings = settings;
    pair.cookies = false;
}

Settings postQuantum(const std::string& key)
{
    Settings settings = settingsFor(SUITE_13, key);
    settings.tls.group = makeGroup("X25519MLKEM768", *settings.tls.suite);
    return settings;
}

std::vector<int> datagramSizes(const DtlsPair& pair)
{
    std::vector<int> sizes;
    sizes.reserve(pair.log.size());
    for (const DtlsPair::Packet& packet : pair.log)
        sizes.push_back(packet.datagram.bytes());
    return sizes;
}

Duration handshakeTime(const DtlsPair::Side& side)
{
    return side.all(Kind::HandshakeDone).at(0).duration;
}

// Mattsson, Palombini and Vučinić, "Comparison of CoAP Security Protocols".
TEST(Dtls13, RawPublicKeysTakeThePublishedBytes)
{
    Settings settings = settingsFor("TLS_AES_128_CCM_8_SHA256");
    settings.tls.rawPublicKeys = true;
    settings.tls.credential = asRawKey(settings.tls.credential);
    settings.tls.sessionTickets = settings.checksPaths = false;
    settings.heartbeat.mode = HeartbeatMode::Off;
    settings.connectionIdBytes = settings.sequenceNumberBytes = 1;
    DtlsPair pair;
    prepare(pair, settings);
    pair.connect();
    pair.runFor(1min);
    pair.sendNumber(pair.client, 1, 6);
    pair.runFor(1s);
    constexpr int ACK = 3 + 2 + 16 + 1 + 8;
    constexpr int PADDING = 1; // to 16 bytes of ciphertext
    EXPECT_EQ(datagramSizes(pair), (std::vector{185, 454, 255, ACK, 6 + 12 + PADDING}));
}

TEST(Dtls13, TakesOneRoundTripAndOneMoreForACookieOrAGroupOrBoth)
{
    for (const auto& [cookies, needsGroup] : {std::pair{false, false}, {true, false}, {false, true}, {true, true}}) {
        DtlsPair pair;
        prepare(pair, postQuantum("auto"));
        pair.cookies = cookies;
        TlsSettings& client = pair.client.settings.tls;
        if (needsGroup)
            client.furtherGroups = {std::exchange(client.group, makeGroup("X25519", *client.suite))};
        pair.connect();
        pair.runFor(1min);
        EXPECT_EQ(handshakeTime(pair.client), cookies || needsGroup ? 40ms : 20ms);
        EXPECT_EQ(pair.sent(Content::HelloRetryRequest).size(), cookies || needsGroup ? 1U : 0U);
        EXPECT_EQ(pair.client.count(Kind::FlightRepeated) + pair.server.count(Kind::FlightRepeated), 0U);
        EXPECT_EQ(std::min(pair.client.end->deadline(), pair.server.end->deadline()), Time::max());
        EXPECT_GT(pair.client.end->ticketBytes(), 0);
    }
}

TEST(Dtls13, OnlyTheLostPartOfAFlightIsSentAgain)
{
    const auto run = [](size_t lost) {
        DtlsPair pair;
        prepare(pair, postQuantum("ML-DSA-44"));
        pair.drops = [&](const DtlsPair::Packet&) { return pair.log.size() == lost; };
        pair.connect();
        pair.runFor(1min);
        return std::pair(handshakeTime(pair.client), pair.log.size());
    };
    const size_t datagrams = run(0).second;
    // An ACK and one datagram more: at once for a gap, and after a quarter of the timer for the last of the flight.
    EXPECT_EQ(run(4), std::pair(Duration(40ms), datagrams + 2));
    EXPECT_EQ(run(7), std::pair(Duration(290ms), datagrams + 2));
}

TEST(Dtls13, ALongFlightWaitsForAnAckAfterTenRecords)
{
    DtlsPair pair;
    prepare(pair, postQuantum("ML-DSA-87"));
    pair.mtu = 1000;
    pair.connect();
    pair.runFor(30ms);
    EXPECT_FALSE(pair.client.end->isEstablished());
    pair.runFor(1min);
    EXPECT_EQ(handshakeTime(pair.client), 40ms);
    EXPECT_EQ(pair.server.count(Kind::FlightRepeated), 0U);
}

TEST(Dtls13, HandshakesAndKeyUpdatesOutliveLossCopiesAndDisorder)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        SCOPED_TRACE(seed);
        DtlsPair pair;
        prepare(pair, seed % 2 == 0 ? postQuantum("ML-DSA-65") : settingsFor(SUITE_13));
        pair.client.settings.timer.maxRetransmissions = pair.server.settings.timer.maxRetransmissions = 100;
        pair.random.seed(seed);
        pair.cookies = seed % 3 == 0;
        pair.mtu = seed % 5 == 0 ? 300 : 1500;
        pair.loss = 0.2;
        pair.duplication = 0.1;
        pair.jitter = 30ms;
        pair.connect();
        pair.runFor(2h);
        ASSERT_TRUE(pair.client.end->isEstablished() && pair.server.end->isEstablished());
        for (int round = 0; round < 5; round++) {
            (round % 2 == 0 ? pair.client : pair.server).end->renegotiate(pair.now);
            pair.runFor(1h);
        }
        pair.loss = 0;
        pair.sendNumber(pair.client, 1);
        pair.sendNumber(pair.server, 2);
        pair.runFor(1s);
        ASSERT_EQ(std::pair(pair.client.end->epoch(), pair.server.end->epoch()), std::pair(8, 8));
        ASSERT_EQ(std::pair(pair.server.data, pair.client.data), std::pair(std::vector{1}, std::vector{2}));
        for (const int bytes : datagramSizes(pair))
            ASSERT_LE(ipAndUdpBytes(IpVersion::V4) + bytes, pair.mtu);
    }
}

TEST(Dtls13, NewKeysAreUsedOnlyAfterTheAckAndNoDataIsLost)
{
    DtlsPair pair;
    prepare(pair, settingsFor(SUITE_13));
    pair.connect();
    pair.runFor(1s);
    pair.client.end->renegotiate(pair.now);
    for (int number = 0; number < 40; number++) {
        EXPECT_EQ(pair.client.end->epoch(), number < 20 ? 3 : 4);
        pair.sendNumber(pair.client, number);
        pair.runFor(1ms);
    }
    pair.runFor(1s);
    EXPECT_EQ(pair.server.data.size(), 40U);
    EXPECT_EQ(pair.server.count(Kind::KeysUpdated), 1U);
}

TEST(Dtls13, AOneByteNumberDoesNotOutliveALongOutage)
{
    for (const int numberBytes : {1, 2}) {
        DtlsPair pair;
        prepare(pair, settingsFor(SUITE_13));
        pair.client.settings.sequenceNumberBytes = numberBytes;
        pair.connect();
        for (int number = 0; number <= 300; number++) {
            pair.runFor(1s);
            pair.loss = number < 300 ? 1 : 0;
            pair.sendNumber(pair.client, number);
        }
        pair.runFor(1s);
        EXPECT_EQ(pair.server.data.size(), numberBytes - 1);
    }
}

class ConnectionIds : public testing::TestWithParam<const char *> {
  protected:
    void connect(bool checksPaths = true)
    {
        Settings settings = settingsFor(GetParam());
        settings.connectionIdBytes = 6;
        settings.checksPaths = checksPaths;
        prepare(pair, settings);
        pair.connect();
        pair.runFor(1s);
    }

    DtlsPair pair;
    const Address elsewhere{3, 6000};
};

TEST_P(ConnectionIds, AreOnProtectedRecordsOnly)
{
    connect();
    pair.sendNumber(pair.client, 1);
    pair.runFor(1s);
    const int around = GetParam() == SUITE_13 ? 3 + 1 + 16 : 13 + 1 + 8 + 16;
    EXPECT_EQ(pair.log.back().datagram.bytes(), 100 + 6 + around);
    for (const DtlsPair::Packet& packet : pair.log)
        for (const Record& record : packet.datagram.records)
            EXPECT_EQ(record.connectionId.has_value(), record.epoch > 0);
}

TEST_P(ConnectionIds, ASessionFollowsItsClientAfterOneRoundTrip)
{
    connect();
    pair.clientAddress = elsewhere;
    for (int number = 0; number < 10; number++)
        pair.sendNumber(pair.client, number);
    pair.runFor(1s);
    EXPECT_EQ(pair.server.data.size(), 10U);
    EXPECT_EQ(pair.sent(Content::PathChallenge).size(), 1U);
    EXPECT_EQ(pair.server.all(Kind::AddressVerified).at(0).duration, 20ms);
    EXPECT_EQ(pair.server.end->peer(), elsewhere);
}

TEST_P(ConnectionIds, AForgedSourceMovesOnlyASessionWithoutTheCheck)
{
    for (const bool checksPaths : {true, false}) {
        connect(checksPaths);
        pair.sendNumber(pair.client, 1);
        pair.deliver({pair.now, elsewhere, pair.client.end->takeDatagrams().at(0)});
        pair.runFor(1min);
        EXPECT_EQ(pair.server.end->peer(), checksPaths ? pair.clientAddress : elsewhere);
    }
}

INSTANTIATE_TEST_SUITE_P(Dtls, ConnectionIds, testing::Values(SUITE_12, SUITE_13));

} // namespace
} // namespace tunnelsim::protocol::dtls
