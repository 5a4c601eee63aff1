#include "Measured.h"
#include "TlsPair.h"
#include "tunnelsim/security/openvpn/rules/OpenVpnEndpoint.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>

namespace tunnelsim::protocol::openvpn {
namespace {
using namespace std::chrono_literals;
using Arrival = Endpoint::Arrival;
using Failure = Endpoint::Failure;

constexpr const char *TLS_12_SUITE = "ECDHE-RSA-AES256-GCM-SHA384";
constexpr const char *TLS_13_SUITE = "TLS_AES_256_GCM_SHA384";

Settings usual(int certificateBytes = 775, const char *suite = TLS_13_SUITE)
{
    Settings settings{settingsFor(suite), {{&findPacketCipher("aes-256-gcm")}}};
    settings.tls.credential = findKey("RSA-2048");
    if (settings.tls.suite->isTls13())
        settings.tls.group = makeGroup("X25519", *settings.tls.suite);
    settings.tls.sessionTickets = false;
    settings.tls.credential.certificateBytes = certificateBytes;
    return settings;
}

Settings renewing(Duration after, Settings settings = usual())
{
    settings.renegotiateAfter = after;
    return settings;
}

/// Two ends that are 20 ms apart.
struct VpnPair {
    struct Sent {
        Time at;
        Packet packet;
    };

    VpnPair(const Settings& ofClient, const Settings& ofServer)
        : client(Role::Client, ofClient, {}), server(Role::Server, ofServer, {})
    {
    }

    explicit VpnPair(const Settings& settings = usual()) : VpnPair(settings, settings) {}

    void runUntil(Time end)
    {
        poll(client);
        for (;;) {
            const Time arrival = onTheWay.empty() ? Time::max() : onTheWay.front().at + 20ms;
            const Time next = std::min({arrival, client.deadline(), server.deadline()});
            if (next > end)
                break;
            now = std::max(now, next);
            if (next == arrival)
                deliver();
            else
                poll(next == client.deadline() ? client : server);
        }
        now = end;
    }

    /// From 2 s on the client sends ten requests a second, which the server answers.
    void echoUntil(Time end)
    {
        for (runUntil(std::max<Time>(now, 2s)); now < end; runUntil(now + 100ms)) {
            requests++;
            send(client, client.protect(Opcode::Data, 84, now));
        }
    }

    std::vector<Time> times(Role sender, Opcode opcode, int64_t key = 0) const
    {
        std::vector<Time> found;
        for (const auto& [at, packet] : log)
            if (packet.sender == sender && packet.opcode == opcode && packet.key == key)
                found.push_back(at);
        return found;
    }

    Endpoint client;
    Endpoint server;
    /// How often a packet arrives.
    std::function<int(const Packet&)> copies = [](const Packet&) { return 1; };
    Time now{};
    std::vector<Sent> log;
    int requests = 0;
    int replies = 0;

  private:
    void poll(Endpoint& end) { send(end, end.poll(now)); }

    void send(const Endpoint& from, std::vector<Packet> packets)
    {
        for (Packet& packet : packets) {
            packet.sender = &from == &client ? Role::Client : Role::Server;
            onTheWay.insert(onTheWay.end(), copies(packet), log.emplace_back(Sent{now, packet}));
        }
    }

    void deliver()
    {
        const Packet packet = onTheWay.front().packet;
        onTheWay.pop_front();
        Endpoint& to = packet.sender == Role::Client ? server : client;
        if (to.receive(packet, now) != Arrival::Frame || packet.opcode != Opcode::Data)
            poll(to);
        else if (&to == &server)
            send(server, server.protect(Opcode::Data, 84, now));
        else
            replies++;
    }

    std::deque<Sent> onTheWay;
};

/// Where TLS is cut into packets may differ, so those count only in the sum.
void expectMeasuredPackets(const VpnPair& pair, const std::vector<Row>& rows)
{
    ASSERT_EQ(pair.log.size(), rows.size());
    int bytes = 0;
    int measuredBytes = 0;
    for (size_t index = 0; index < rows.size(); index++) {
        const Packet& packet = pair.log[index].packet;
        bytes += packet.wireBytes;
        measuredBytes += std::stoi(rows[index].at("packet_bytes"));
        EXPECT_EQ(nameOf(packet.opcode), rows[index].at("opcode")) << index;
        EXPECT_EQ(packet.sender == Role::Client ? "client" : "server", rows[index].at("sender")) << index;
        if (packet.opcode != Opcode::Control) {
            EXPECT_EQ(packet.wireBytes, std::stoi(rows[index].at("packet_bytes"))) << index;
        }
    }
    EXPECT_NEAR(bytes, measuredBytes, 0.03 * measuredBytes);
}

/// OpenVPN's clock counts whole seconds, and it adds up to a quarter of a second to each wait.
void expectMeasuredTime(const std::string& timer, Duration simulated)
{
    const std::vector<Row> rows = readMeasured("openvpn_timers.csv");
    const auto row = std::find_if(rows.begin(), rows.end(), [&](const Row& one) { return one.at("timer") == timer; });
    ASSERT_NE(row, rows.end());
    EXPECT_NEAR(inSeconds(simulated), std::stod(row->at("seconds")), 1.25) << timer;
}

TEST(OpenVpn, HandshakeHasTheMeasuredPackets)
{
    for (const auto& [settings, table] :
         {std::pair(usual(765, TLS_12_SUITE), "openvpn_handshake.csv"), {usual(), "openvpn_handshake_tls13.csv"}}) {
        VpnPair pair(settings);
        pair.runUntil(7200s);
        expectMeasuredPackets(pair, readMeasured(table));
    }
}

TEST(OpenVpn, TlsCryptAndRenegotiationsHaveTheMeasuredPackets)
{
    for (const auto& [tlsCrypt, byServer] : {std::pair(false, false), {false, true}, {true, false}}) {
        Settings settings = usual();
        settings.tlsCrypt = tlsCrypt;
        VpnPair pair(byServer ? settings : renewing(6s, settings), byServer ? renewing(6s, settings) : settings);
        pair.runUntil(9s);
        std::vector<Row> rows;
        for (const Row& row : readMeasured("openvpn_control.csv"))
            if ((row.at("tls_crypt") == "1") == tlsCrypt && (row.at("renegotiated_by") == "server") == byServer)
                rows.push_back(row);
        expectMeasuredPackets(pair, rows);
    }
}

TEST(OpenVpn, HandshakeSurvivesLossAndDuplicates)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        std::mt19937 random(seed);
        VpnPair pair(usual(seed % 2 == 0 ? 765 : 12000, seed % 4 < 2 ? TLS_12_SUITE : TLS_13_SUITE));
        pair.copies = [&](const Packet& packet) {
            EXPECT_LE(packet.wireBytes, 1222);
            return random() % 20 == 0 ? 0 : 1 + static_cast<int>(random() % 2);
        };
        pair.runUntil(61s);
        ASSERT_TRUE(pair.client.isEstablished() && pair.server.isEstablished()) << seed;
    }
}

TEST(OpenVpn, UnansweredResetIsRepeatedUntilTheWindowEnds)
{
    VpnPair pair;
    pair.copies = [](const Packet&) { return 0; };
    pair.runUntil(59s);
    EXPECT_EQ(pair.client.failure(), Failure::None);
    pair.runUntil(60s);
    EXPECT_EQ(pair.times(Role::Client, Opcode::HardReset), (std::vector<Time>{0s, 2s, 6s, 14s, 30s}));
    EXPECT_EQ(pair.client.failure(), Failure::HandshakeTimeout);
}

TEST(OpenVpn, DataIsTakenOnceAndOnlyAfterTheHandshake)
{
    VpnPair pair;
    EXPECT_TRUE(pair.client.protect(Opcode::Data, 100, 0s).empty());
    EXPECT_EQ(pair.server.receive({Opcode::Data, 124}, 0s), Arrival::Dropped);
    pair.runUntil(1s);
    const Packet packet = pair.client.protect(Opcode::Data, 100, 1s).at(0);
    EXPECT_EQ(pair.server.receive(packet, 1s), Arrival::Frame);
    EXPECT_EQ(pair.server.receive(packet, 1s), Arrival::Dropped);
    EXPECT_FALSE(pair.server.peerHasLeft());
    pair.server.receive(pair.client.exitNotice(1s).at(0), 1s);
    EXPECT_TRUE(pair.server.peerHasLeft());
}

Settings keepingAlive()
{
    Settings settings = usual();
    settings.ping = 10s;
    settings.pingRestart = 60s;
    return settings;
}

TEST(OpenVpn, PingsKeepAnIdleSessionAndSilenceEndsIt)
{
    VpnPair pair(keepingAlive());
    pair.runUntil(200s);
    EXPECT_EQ(pair.log.back().packet.wireBytes, 40);
    const std::vector<Time> pings = pair.times(Role::Server, Opcode::Ping);
    expectMeasuredTime("ping_interval", pings.at(2) - pings.at(1));
    pair.copies = [](const Packet&) { return 0; };
    pair.runUntil(pings.back() + 60s);
    EXPECT_EQ(pair.client.failure(), Failure::None);
    pair.runUntil(pings.back() + 60s + 20ms);
    EXPECT_EQ(pair.client.failure(), Failure::Silence);
}

TEST(OpenVpn, DataMakesPingsNeedless)
{
    VpnPair pair(keepingAlive());
    pair.echoUntil(100s);
    EXPECT_TRUE(pair.times(Role::Client, Opcode::Ping).empty() && pair.times(Role::Server, Opcode::Ping).empty());
    EXPECT_EQ(pair.replies, pair.requests);
}

TEST(OpenVpn, PingRestartAlsoEndsAnAttempt)
{
    Settings settings = usual();
    settings.pingRestart = 8s;
    VpnPair pair(settings);
    pair.copies = [](const Packet&) { return 0; };
    pair.runUntil(8s);
    EXPECT_EQ(pair.client.failure(), Failure::Silence);
}

TEST(OpenVpn, TheOldKeyStaysInUseForTheMeasuredTime)
{
    for (const auto& [window, timer] : {std::pair(3600s, "old_key_in_use"), {8s, "old_key_in_short_window"}}) {
        Settings settings = usual();
        settings.transitionWindow = window;
        VpnPair pair(renewing(40s, settings), settings);
        pair.echoUntil(65s);
        const Time reset = pair.times(Role::Client, Opcode::SoftReset, 1).at(0);
        expectMeasuredTime("key_age", reset - pair.times(Role::Client, Opcode::Ack).back());
        expectMeasuredTime(timer, pair.times(Role::Client, Opcode::Data, 1).at(0) - reset);
        EXPECT_EQ(pair.replies, pair.requests);
    }
}

TEST(OpenVpn, AfterALongSilenceTheNextPacketStartsTheRenegotiation)
{
    VpnPair pair;
    pair.runUntil(5000s);
    pair.echoUntil(5001s);
    EXPECT_EQ(pair.times(Role::Client, Opcode::SoftReset, 1), std::vector<Time>{5000s});
    EXPECT_EQ(pair.replies, 10);
}

TEST(OpenVpn, WithoutATransitionWindowARenegotiationDropsData)
{
    Settings settings = renewing(10s);
    settings.transitionWindow = 0s;
    VpnPair pair(settings);
    pair.echoUntil(15s);
    EXPECT_GE(pair.requests - pair.replies, 1);
    EXPECT_LE(pair.requests - pair.replies, 2); // it takes less than 200 ms
}

TEST(OpenVpn, ALimitOfPacketsOrBytesIsNoticedAtTheMeasuredTime)
{
    for (const bool countsBytes : {false, true}) {
        Settings settings = usual();
        (countsBytes ? settings.renegotiateBytes : settings.renegotiatePackets) = countsBytes ? 400 * 108 : 400;
        VpnPair pair(settings, usual());
        pair.echoUntil(36s);
        expectMeasuredTime("packet_limit_noticed", pair.times(Role::Client, Opcode::SoftReset, 1).at(0) -
                                                       pair.times(Role::Client, Opcode::Ack).back());
    }
}

TEST(OpenVpn, AFailedRenegotiationEndsASessionOverTcpAtOnceAndOverUdpWithItsOldKey)
{
    for (const bool overStream : {false, true}) {
        Settings settings = usual();
        settings.handshakeWindow = 20s;
        settings.transitionWindow = 30s;
        settings.overStream = overStream;
        VpnPair pair(renewing(10s, settings), settings);
        pair.copies = [](const Packet& packet) { return packet.key == 0 ? 1 : 0; };
        pair.echoUntil(31s);
        EXPECT_EQ(pair.client.failure(), overStream ? Failure::RenegotiationTimeout : Failure::None);
        if (overStream)
            continue;
        pair.echoUntil(51s);
        expectMeasuredTime("old_key_after_failure", pair.times(Role::Client, Opcode::Data).back() -
                                                        pair.times(Role::Client, Opcode::SoftReset, 1).at(0));
        EXPECT_EQ(pair.client.failure(), Failure::RenegotiationTimeout);
    }
}

TEST(OpenVpn, RenegotiationsFromBothEndsLoseNoDataThoughControlPacketsAreLost)
{
    for (unsigned seed = 0; seed < 30; seed++) {
        std::mt19937 random(seed);
        VpnPair pair(renewing(120s));
        pair.runUntil(1s);
        pair.copies = [&](const Packet& packet) {
            return !isOfDataChannel(packet.opcode) && random() % 10 == 0 ? 0 : 1 + static_cast<int>(random() % 2);
        };
        pair.echoUntil(600s);
        ASSERT_EQ(pair.replies, pair.requests) << seed;
        ASSERT_GE(pair.log.back().packet.key, 3) << seed;
    }
}

TEST(OpenVpn, ASecondAttemptRenewsTheKeyWhileTheOldOneCarriesData)
{
    VpnPair pair(renewing(100s));
    pair.copies = [](const Packet& packet) { return packet.key == 1 ? 0 : 1; };
    pair.echoUntil(220s);
    EXPECT_EQ(pair.log.back().packet.key, 2);
    EXPECT_EQ(pair.replies, pair.requests);
}

} // namespace
} // namespace tunnelsim::protocol::openvpn
