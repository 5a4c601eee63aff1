#include "Measured.h"
#include "TlsPair.h"
#include "tunnelsim/security/ipsec/rules/Association.h"
#include "tunnelsim/security/openvpn/rules/OpenVpnEndpoint.h"

#include <gtest/gtest.h>

#include <random>

namespace tunnelsim::protocol {
namespace {
using namespace std::chrono_literals;

PacketCrypto crypto(const std::string& cipher, const std::string& mac)
{
    return {&findPacketCipher(cipher), &findPacketMac(mac)};
}

// RFC 3602, section 4, cases 5 to 8, which have no integrity check.
TEST(Ipsec, SizesAreThoseOfTheRfcsExamples)
{
    const ipsec::Association transport{ipsec::Protocol::Esp, ipsec::Mode::Transport, crypto("aes-128-cbc", "none")};
    EXPECT_EQ(transport.protectedBytes(84), 124);
    EXPECT_EQ(transport.protectedBytes(48), 76);
    const ipsec::Association tunnel{ipsec::Protocol::Esp, ipsec::Mode::Tunnel, crypto("aes-128-cbc", "none")};
    EXPECT_EQ(tunnel.protectedBytes(84), 140);
    EXPECT_EQ(tunnel.protectedBytes(68), 124);
}

TEST(Ipsec, GcmPadsToWordsAndAhNotAtAll)
{
    const ipsec::Association gcm{ipsec::Protocol::Esp, ipsec::Mode::Tunnel, crypto("aes-128-gcm", "hmac-sha1")};
    EXPECT_EQ(gcm.protectedBytes(1002), 1002 + 54);
    EXPECT_EQ(gcm.protectedBytes(1003), 1003 + 57);
    EXPECT_EQ(gcm.innerMtu(1500), 1446);
    const ipsec::Association ah{ipsec::Protocol::Ah, ipsec::Mode::Transport, crypto("none", "hmac-sha1")};
    EXPECT_EQ(ah.protectedBytes(1003), 1003 + 24);
}

TEST(OpenVpn, DataPacketsHaveTheMeasuredSizes)
{
    const std::vector<Row> rows = readMeasured("openvpn_packet_sizes.csv");
    ASSERT_EQ(rows.size(), 30U);
    for (const Row& row : rows)
        EXPECT_EQ(openvpn::dataPacketBytes(crypto(row.at("cipher"), row.at("mac")), std::stoi(row.at("payload_bytes"))),
                  std::stoi(row.at("packet_bytes")));
}

// The MSS that OpenVPN 2.6 leaves in a SYN.
TEST(OpenVpn, MssfixLeavesTheMeasuredMss)
{
    const PacketCrypto gcm = crypto("aes-256-gcm", "none");
    EXPECT_EQ(openvpn::fixedMss(gcm, false, 1500, {}), 1400);
    EXPECT_EQ(openvpn::fixedMss(gcm, true, 1500, {}), 1386);
    EXPECT_EQ(openvpn::fixedMss(gcm, false, 1480, {}), 1440);
    EXPECT_EQ(openvpn::fixedMss(gcm, false, 1480, 1400), 1308);
    EXPECT_EQ(openvpn::fixedMss(crypto("aes-256-cbc", "hmac-sha256"), false, 1500, {}), 1363);
}

constexpr const char *TLS_12_SUITE = "ECDHE-RSA-AES256-GCM-SHA384";
constexpr const char *TLS_13_SUITE = "TLS_AES_256_GCM_SHA384";

struct VpnPair {
    explicit VpnPair(int certificateBytes = 775, const char *suite = TLS_13_SUITE)
        : client(Role::Client, settings(certificateBytes, suite), {}),
          server(Role::Server, settings(certificateBytes, suite), {})
    {
    }

    static openvpn::Settings settings(int certificateBytes, const char *suite)
    {
        openvpn::Settings settings{settingsFor(suite), crypto("aes-256-gcm", "none")};
        settings.tls.credential = findKey("RSA-2048");
        if (settings.tls.suite->isTls13())
            settings.tls.group = makeGroup("X25519", *settings.tls.suite);
        settings.tls.sessionTickets = false;
        settings.tls.credential.certificateBytes = certificateBytes;
        return settings;
    }

    /// Without delay, until neither has anything to send or wait for. `copies` says how often a packet arrives.
    template <typename Copies> void run(Copies copies)
    {
        std::deque<std::pair<openvpn::Endpoint *, openvpn::Packet>> onTheWay;
        const auto poll = [&](openvpn::Endpoint& end) {
            for (const openvpn::Packet& packet : end.poll(now)) {
                sizes.push_back(packet.wireBytes);
                onTheWay.insert(onTheWay.end(), copies(), {&end == &client ? &server : &client, packet});
            }
        };
        for (Time next{}; next != Time::max(); next = std::min(client.deadline(), server.deadline())) {
            now = next;
            poll(client);
            poll(server);
            while (!onTheWay.empty()) {
                const auto [to, packet] = onTheWay.front();
                onTheWay.pop_front();
                to->receive(packet);
                poll(*to);
            }
        }
    }

    openvpn::Endpoint client;
    openvpn::Endpoint server;
    Time now{};
    std::vector<int> sizes;
};

void expectMeasuredHandshake(VpnPair pair, const std::string& table)
{
    pair.run([] { return 1; });
    const std::vector<Row> rows = readMeasured(table);
    ASSERT_EQ(pair.sizes.size(), rows.size());
    int bytes = 0;
    int measuredBytes = 0;
    for (size_t index = 0; index < rows.size(); index++) {
        bytes += pair.sizes[index];
        measuredBytes += std::stoi(rows[index].at("packet_bytes"));
        if (rows[index].at("opcode") != "P_CONTROL") {
            EXPECT_EQ(pair.sizes[index], std::stoi(rows[index].at("packet_bytes")));
        }
    }
    EXPECT_NEAR(bytes, measuredBytes, 0.03 * measuredBytes);
    EXPECT_EQ(pair.now, 0s);
}

TEST(OpenVpn, HandshakeHasTheMeasuredPackets)
{
    expectMeasuredHandshake(VpnPair(765, TLS_12_SUITE), "openvpn_handshake.csv");
    expectMeasuredHandshake(VpnPair(775, TLS_13_SUITE), "openvpn_handshake_tls13.csv");
}

TEST(OpenVpn, HandshakeSurvivesLossAndDuplicates)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        std::mt19937 random(seed);
        VpnPair pair(seed % 2 == 0 ? 765 : 12000, seed % 4 < 2 ? TLS_12_SUITE : TLS_13_SUITE);
        pair.run([&] { return random() % 20 == 0 ? 0 : 1 + random() % 2; });
        ASSERT_TRUE(pair.client.isEstablished() && pair.server.isEstablished()) << seed;
        ASSERT_LE(*std::max_element(pair.sizes.begin(), pair.sizes.end()), 1222);
    }
}

TEST(OpenVpn, UnansweredResetIsRepeatedUntilTheWindowEnds)
{
    VpnPair pair;
    pair.run([] { return 0; });
    EXPECT_EQ(pair.sizes.size(), 5U); // at 0, 2, 6, 14 and 30 s
    EXPECT_EQ(pair.now, 60s);
    EXPECT_TRUE(pair.client.hasTimedOut());
}

TEST(OpenVpn, DataIsTakenOnceAndOnlyAfterTheHandshake)
{
    VpnPair pair;
    EXPECT_FALSE(pair.server.receive(pair.client.protect(100)));
    pair.run([] { return 1; });
    const openvpn::Packet packet = pair.client.protect(100);
    EXPECT_TRUE(pair.server.receive(packet));
    EXPECT_FALSE(pair.server.receive(packet));
    EXPECT_FALSE(pair.server.receive(pair.client.exitNotice()));
    EXPECT_TRUE(pair.server.peerHasLeft());
}

} // namespace
} // namespace tunnelsim::protocol
