#include "DtlsPair.h"
#include "Measured.h"

#include <gtest/gtest.h>

#include <numeric>

namespace tunnelsim::protocol::dtls {
namespace {

using Kind = Event::Kind;
using Packet = DtlsPair::Packet;

TEST(DtlsHandshake, HasTheMeasuredMessagesPacketsAndSizes)
{
    std::map<std::string, std::vector<Row>> handshakes;
    for (const Row& row : readMeasured("handshakes.csv"))
        if (row.at("protocol") == "DTLS1.2")
            handshakes[row.at("suite") + row.at("mutual_auth")].push_back(row);
    ASSERT_EQ(handshakes.size(), 3U);
    for (const auto& [name, rows] : handshakes) {
        DtlsPair pair;
        pair.mtu = 65535; // the measurements are from the loopback interface
        pair.client.settings = settingsFor(rows[0].at("suite"), rows[0].at("certificate"));
        pair.client.settings.heartbeat.mode = HeartbeatMode::Off;
        pair.client.settings.tls.mutualAuthentication = rows[0].at("mutual_auth") == "true";
        pair.server.settings = pair.client.settings;
        pair.connect();
        pair.runFor(1s);

        ASSERT_EQ(pair.log.size(), 6U) << name;
        auto row = rows.begin();
        for (const Packet& packet : pair.log) {
            int measured = 0;
            for (const Record& record : packet.datagram.records) {
                ASSERT_NE(row, rows.end());
                EXPECT_EQ(row->at("message").substr(0, row->at("message").find('(')), nameOf(record.content));
                measured += std::stoi((row++)->at("record_bytes"));
            }
            EXPECT_NEAR(packet.datagram.bytes(), measured, 0.02 * measured) << name;
        }
        EXPECT_EQ(row, rows.end());
    }
}

TEST(DtlsRecords, HaveTheMeasuredSizes)
{
    int checked = 0;
    for (const Row& row : readMeasured("record_sizes.csv")) {
        if (row.at("protocol") != "DTLS1.2")
            continue;
        DtlsPair pair;
        pair.client.settings = settingsFor(row.at("suite"));
        pair.client.settings.tls.encryptThenMac = row.at("encrypt_then_mac") == "true";
        pair.server.settings = pair.client.settings;
        pair.connect();
        pair.runFor(1s);
        pair.sendNumber(pair.client, 1, std::stoi(row.at("plaintext_bytes")));
        pair.runFor(1s);
        EXPECT_EQ(pair.log.back().datagram.bytes(), std::stoi(row.at("record_bytes"))) << row.at("suite");
        checked++;
    }
    EXPECT_EQ(checked, 24);
}

TEST(DtlsHandshake, TakesThreeRoundTripsWithACookieAndOneLessWithoutOrResumed)
{
    for (const auto& [cookies, ticket, trips] :
         {std::tuple(true, 0, 3), {false, 0, 2}, {true, 200, 2}, {false, 200, 1}}) {
        DtlsPair pair;
        pair.cookies = cookies;
        pair.connect(ticket);
        pair.runFor(10s);
        const Event done = pair.client.all(Kind::HandshakeDone).at(0);
        EXPECT_EQ(done.duration, trips * 20ms);
        EXPECT_EQ(done.value == 1, ticket > 0);
        EXPECT_TRUE(pair.server.end->isEstablished());
        EXPECT_EQ(pair.client.count(Kind::FlightRepeated) + pair.server.count(Kind::FlightRepeated), 0U);
    }
}

TEST(DtlsHandshake, DoublesItsTimerUpToAMinuteAndGivesUp)
{
    DtlsPair pair;
    pair.loss = 1;
    pair.connect();
    pair.runFor(482s);
    std::vector<int64_t> seconds;
    for (const Packet& packet : pair.log)
        seconds.push_back(packet.at / 1s);
    EXPECT_EQ(seconds, (std::vector<int64_t>{0, 1, 3, 7, 15, 31, 63, 123, 183, 243, 303, 363, 423}));
    EXPECT_EQ(pair.client.end->failure(), "");
    pair.runFor(1s);
    EXPECT_TRUE(pair.client.end->hasTimedOut());
}

TEST(DtlsHandshake, AnyOneLostDatagramCostsOneTimeoutAndAWholeFlight)
{
    DtlsPair clean;
    clean.mtu = 400;
    clean.connect();
    clean.runFor(1s);
    ASSERT_GT(clean.log.size(), 8U);
    for (size_t lost = 1; lost <= clean.log.size(); lost++) {
        DtlsPair pair;
        pair.mtu = 400;
        pair.drops = [&](const Packet&) { return pair.log.size() == lost; };
        pair.connect();
        pair.runFor(100s);
        const Duration took = pair.client.all(Kind::HandshakeDone).at(0).duration;
        EXPECT_TRUE(took > 1s && took <= 1060ms) << lost;
        EXPECT_EQ(pair.client.end->deadline(), Time::max());
        EXPECT_EQ(pair.server.end->deadline(), Time::max());
    }
}

TEST(DtlsHandshake, SurvivesLossReorderingAndDuplicationAtAnyMtuAndRenegotiates)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        DtlsPair pair;
        pair.random.seed(seed);
        pair.client.settings = settingsFor(seed % 2 == 0 ? "AES128-SHA256" : "ECDHE-ECDSA-CHACHA20-POLY1305");
        pair.client.settings.mobility = seed % 5 < 2;
        pair.client.settings.timer.maxRetransmissions = 40;
        pair.server.settings = pair.client.settings;
        pair.mtu = leastMtu(pair.client.settings) + static_cast<int>(seed * seed % 1400);
        pair.cookies = seed % 7 > 1;
        pair.loss = 0.2;
        pair.duplication = 0.2;
        pair.jitter = seed % 4 == 0 ? 2500ms : 50ms;
        pair.connect(seed % 3 == 0 ? 600 : 0);
        for (int epoch = 1; epoch <= 4; epoch++) {
            pair.runFor(3000s);
            for (DtlsPair::Side *side : {&pair.client, &pair.server}) {
                ASSERT_EQ(side->count(Kind::HandshakeDone), static_cast<size_t>(epoch)) << seed;
                ASSERT_EQ(side->end->epoch(), epoch);
                ASSERT_EQ(side->count(Kind::BadMac), 0U);
            }
            if (epoch != 1)
                pair.server.end->renegotiate(pair.now);
            if (epoch != 2)
                pair.client.end->renegotiate(pair.now);
        }
        for (const Packet& packet : pair.log)
            ASSERT_LE(packet.datagram.bytes() + ipAndUdpBytes(IpVersion::V4), pair.mtu) << seed;
    }
}

TEST(DtlsHandshake, ARenegotiationLosesNoDataOnACleanPath)
{
    DtlsPair pair;
    pair.connect();
    pair.runFor(1s);
    std::vector<int> numbers(500);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (const int number : numbers) {
        if (number % 100 == 10)
            (number % 200 == 10 ? pair.client : pair.server).end->renegotiate(pair.now);
        pair.sendNumber(pair.client, number);
        pair.sendNumber(pair.server, number);
        pair.runFor(1ms);
    }
    pair.runFor(1s);
    EXPECT_EQ(pair.client.end->epoch(), 6);
    EXPECT_EQ(pair.client.data, numbers);
    EXPECT_EQ(pair.server.data, numbers);
}

TEST(DtlsRecords, OfTheOldEpochAreAcceptedOnlyIfAsked)
{
    for (const int accepted : {1, 2}) {
        DtlsPair pair;
        pair.server.settings.acceptedEpochs = accepted;
        pair.connect();
        pair.runFor(1s);
        pair.delay = 500ms;
        pair.sendNumber(pair.client, 1);
        pair.runFor(1ms);
        pair.delay = 10ms;
        pair.client.end->renegotiate(pair.now);
        pair.runFor(1s);
        EXPECT_EQ(pair.server.data.size(), accepted == 2 ? 1U : 0U);
        EXPECT_EQ(pair.server.count(Kind::WrongEpoch), accepted == 2 ? 0U : 1U);
    }
}

TEST(DtlsRecords, ArriveAtMostOnceAndAForgeryDoesNotMoveTheWindow)
{
    DtlsPair pair;
    pair.connect();
    pair.runFor(1s);
    pair.loss = 1;
    for (int number = 0; number < 100; number++)
        pair.sendNumber(pair.client, number);
    pair.runFor(1s);
    const std::vector<Packet> packets = pair.sent(Content::ApplicationData);
    Packet forged = packets[0];
    forged.datagram.records[0].sequenceNumber += 10000;
    forged.datagram.records[0].keys++;
    pair.deliver(forged);
    for (const int number : {5, 5, 99, 36, 35, 36, 50})
        pair.deliver(packets[number]);
    pair.runFor(1s);
    EXPECT_EQ(pair.server.data, (std::vector<int>{5, 99, 36, 50}));
    EXPECT_EQ(pair.server.count(Kind::Replayed), 3U);
    EXPECT_EQ(pair.server.count(Kind::BadMac), 1U);
}

TEST(DtlsAlerts, EndASessionButOneWithoutKeysDoesNot)
{
    DtlsPair pair;
    pair.connect();
    pair.runFor(1s);
    Record forged;
    forged.content = Content::FatalAlert;
    forged.sequenceNumber = 1000;
    pair.server.end->receive(pair.now, forged, pair.clientAddress);
    EXPECT_EQ(pair.server.end->failure(), "");
    pair.client.end->close();
    pair.server.end->abort();
    pair.runFor(1s);
    EXPECT_EQ(pair.client.end->failure(), "the peer sent a fatal alert");

    DtlsPair strangers;
    strangers.server.settings = settingsFor("AES128-GCM-SHA256");
    strangers.connect();
    strangers.runFor(1s);
    EXPECT_TRUE(strangers.server.end->cannotAgree());
    EXPECT_EQ(strangers.client.end->failure(), "the peer sent a fatal alert");
}

struct DtlsSessionTable : testing::Test {
    using Route = SessionTable::Route::Kind;

    static Record hello(uint64_t random, std::optional<uint64_t> cookie = {})
    {
        auto fields = std::make_shared<HandshakeFields>();
        fields->random = random;
        fields->cookie = cookie;
        Record record;
        record.content = Content::ClientHello;
        record.fragment.fields = fields;
        return record;
    }
};

TEST_F(DtlsSessionTable, ACookieCostsNoStateAndIsGoodOnlyForItsSource)
{
    const SessionTable table(1, true, 42);
    const SessionTable::Route route = table.route(hello(1), {2, 2});
    ASSERT_EQ(route.kind, Route::Cookie);
    const Record answer = hello(1, route.reply.fragment.fields->cookie);
    EXPECT_EQ(table.route(answer, {2, 2}).kind, Route::NewSession);
    EXPECT_EQ(table.route(answer, {3, 2}).kind, Route::Cookie);
}

TEST_F(DtlsSessionTable, AFloodDisplacesOnlyUnfinishedHandshakes)
{
    SessionTable table(3, false, 42);
    const uint64_t real = table.add(hello(1), {2, 2}, 1);
    table.confirm(real, {2, 2});
    for (uint16_t port = 10; port < 1000; port++) {
        const SessionTable::Route route = table.route(hello(port), {3, port});
        ASSERT_EQ(route.kind, Route::NewSession);
        ASSERT_NE(route.displaced, real);
        if (route.displaced)
            table.remove(*route.displaced);
        const uint64_t session = table.add(hello(port), {3, port}, port);
        ASSERT_LE(table.size(), 3U);
        if (port >= 998)
            table.confirm(session, {3, port});
    }
    EXPECT_EQ(table.route(hello(5), {4, 4}).kind, Route::Full);
    EXPECT_EQ(table.route(hello(5), {2, 2}).kind, Route::Cookie); // it must not end the real one unasked
}

} // namespace
} // namespace tunnelsim::protocol::dtls
