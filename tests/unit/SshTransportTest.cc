#include "tunnelsim/security/ssh/rules/SshTransport.h"

#include "Measured.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol::ssh {

namespace {

TransportSettings chacha(bool reorderable)
{
    TransportSettings settings;
    settings.format = {&findCipher("chacha20-poly1305@openssh.com"), &findMac("none"), reorderable};
    return settings;
}

Message dataOn(uint32_t channel, const Lane& lane = {})
{
    Message message{Type::ChannelData, 109, channel};
    message.lane = lane;
    return message;
}

struct Ends {
    explicit Ends(const TransportSettings& settings) : client(Role::Client, settings), server(Role::Server, settings)
    {
        exchange();
    }

    /// Delivers packets until both ends are silent.
    void exchange(bool acknowledges = true)
    {
        for (int round = 0; round < 20; round++)
            for (const auto& [from, to] : {std::pair(&client, &server), {&server, &client}}) {
                for (const Packet& packet : from->takeOutput()) {
                    sizes[packet.message.type].push_back(packet.wireBytes);
                    to->receive(packet);
                }
                if (acknowledges)
                    from->onSenderDry();
            }
    }

    Transport client;
    Transport server;
    std::map<Type, std::vector<int64_t>> sizes;
};

} // namespace

TEST(SshAlgorithms, AKeyLastsAsLongAsInOpenSsh)
{
    EXPECT_EQ(findCipher("chacha20-poly1305@openssh.com").bytesPerKey(), int64_t{1} << 30);
    EXPECT_EQ(findCipher("aes128-ctr").bytesPerKey(), int64_t{64} << 30);
}

TEST(SshPacket, SizesEqualOpenSshs)
{
    const std::vector<Row> rows = readMeasured("ssh_packet_sizes.csv");
    ASSERT_EQ(rows.size(), 16U);
    for (const Row& row : rows) {
        const PacketFormat format{&findCipher(row.at("cipher")),
                                  &findMac(row.at("mac") == "implicit" ? "none" : row.at("mac"))};
        EXPECT_EQ(format.wireBytes(9 + std::stoi(row.at("channel_data_bytes"))), std::stoi(row.at("wire_bytes")))
            << row.at("cipher") << " " << row.at("mac") << " " << row.at("channel_data_bytes");
    }
}

TEST(SshPacket, ReorderingCostsTwelveBytesOfNumbersAndAnIv)
{
    const PacketFormat plain{&findCipher("aes128-ctr"), &findMac("hmac-sha2-256")};
    PacketFormat extended = plain;
    extended.reorderable = true;
    int64_t extra = 0;
    for (int payload = 100; payload < 116; payload++)
        extra += extended.wireBytes(payload) - plain.wireBytes(payload);
    EXPECT_EQ(extra, 16 * (12 + 16));
    for (int limit = 200; limit < 300; limit++) {
        EXPECT_LE(extended.wireBytes(extended.maxPayload(limit)), limit);
        EXPECT_GT(extended.wireBytes(extended.maxPayload(limit) + 1), limit);
    }
}

TEST(SshTransport, HandshakeHasOpenSshsMessagesAndSizes)
{
    using Sizes = std::vector<int64_t>;
    const std::vector<Row> rows = readMeasured("ssh_handshakes.csv");
    ASSERT_EQ(rows.size(), 4U);
    for (const Row& row : rows) {
        TransportSettings settings = chacha(false);
        settings.keyExchange = &findKeyExchange(row.at("key_exchange"));
        settings.hostKey = settings.userKey = &findKey(row.at("key"));
        const Ends ends(settings);
        EXPECT_TRUE(ends.client.isOpen() && ends.server.isOpen());
        const std::map<Type, Sizes> expected{
            {Type::Version, {41, 41}},
            {Type::KexInit, {1088, 1560}},
            {Type::KexDhInit, {std::stoi(row.at("kexdh_init"))}},
            {Type::KexDhReply, {std::stoi(row.at("kexdh_reply"))}},
            {Type::NewKeys, {16, 16}},
            {Type::ExtInfo, {316}},
            {Type::ServiceRequest, {44}},
            {Type::ServiceAccept, {44}},
            {Type::UserAuthRequest, {60, std::stoi(row.at("key_query")), std::stoi(row.at("signed_request"))}},
            {Type::UserAuthFailure, {76}},
            {Type::UserAuthPkOk, {std::stoi(row.at("key_ok"))}},
            {Type::UserAuthSuccess, {28}},
        };
        EXPECT_EQ(ends.sizes, expected) << row.at("key_exchange");
    }
}

// The lengths are those of OpenSSH 10.5, read by a relay on the loopback interface.
TEST(SshTransport, TheHybridWithMlKemHasOpenSshsSizes)
{
    TransportSettings settings = chacha(false);
    settings.keyExchange = &findKeyExchange("mlkem768x25519-sha256");
    const Ends ends(settings);
    EXPECT_EQ(ends.sizes.at(Type::KexDhInit), std::vector<int64_t>{1232});
    EXPECT_EQ(ends.sizes.at(Type::KexDhReply), std::vector<int64_t>{1280});
}

TEST(SshTransport, WithStreamsItDrainsBeforeKexInitAfterNewKeysAndBeforeDisconnect)
{
    Ends ends(chacha(true));
    ends.client.rekey();
    EXPECT_FALSE(ends.client.isOpen());
    EXPECT_TRUE(ends.client.takeOutput().empty());
    ends.client.onSenderDry();
    ends.exchange(false);
    EXPECT_EQ(ends.sizes[Type::KexInit].size(), 3U);
    ends.server.onSenderDry();
    ends.exchange(false);
    EXPECT_EQ(ends.sizes[Type::NewKeys].size(), 4U);
    EXPECT_FALSE(ends.client.isOpen() || ends.server.isOpen());
    ends.exchange();
    EXPECT_TRUE(ends.client.isOpen() && ends.server.isOpen());

    ends.client.disconnect();
    ends.exchange(false);
    EXPECT_FALSE(ends.server.isDisconnected());
    ends.exchange();
    EXPECT_TRUE(ends.server.isDisconnected());
    EXPECT_EQ(ends.server.failure(), "");
}

TEST(SshTransport, BothEndsMayRekeyAtOnce)
{
    for (const bool reorderable : {false, true}) {
        Ends ends(chacha(reorderable));
        ends.client.rekey();
        ends.server.rekey();
        ends.exchange();
        EXPECT_EQ(ends.sizes[Type::KexDhReply].size(), 2U);
        EXPECT_TRUE(ends.server.receive(ends.client.seal(dataOn(0))));
    }
}

TEST(SshTransport, AnEndOpensBetweenTwoExchangesHoweverSoonTheSecondComes)
{
    Ends ends(chacha(true));
    ends.client.rekey();
    ends.client.onSenderDry();
    ends.exchange(false);
    ends.server.onSenderDry();
    ends.exchange(false);
    ends.client.onSenderDry();
    ends.client.rekey();
    ends.client.onSenderDry();
    ends.exchange(false);

    ends.server.onSenderDry();
    ASSERT_TRUE(ends.server.isOpen());
    EXPECT_TRUE(ends.client.receive(ends.server.seal(dataOn(0))));
    EXPECT_TRUE(ends.server.answerWaitingKexInit());
    ends.exchange();
    EXPECT_EQ(ends.sizes[Type::KexDhReply].size(), 3U);
    EXPECT_TRUE(ends.client.isOpen() && ends.server.isOpen());
}

TEST(SshTransport, ChannelsMayOvertakeEachOtherOnlyWithStreams)
{
    for (const bool reorderable : {false, true}) {
        Ends ends(chacha(reorderable));
        const Packet first = ends.client.seal(dataOn(0));
        EXPECT_EQ(ends.server.receive(ends.client.seal(dataOn(1))), reorderable);
        EXPECT_EQ(ends.server.receive(first), reorderable);
    }
}

TEST(SshTransport, ALaneIsHeldToWhatItPromises)
{
    const auto accepts = [](const Lane& lane, const std::vector<int>& order) {
        Ends ends(chacha(true));
        std::vector<Packet> packets(3);
        for (Packet& packet : packets)
            packet = ends.client.seal(dataOn(0, lane));
        for (const int index : order)
            ends.server.receive(packets[index]);
        return ends.server.failure().empty();
    };
    EXPECT_TRUE(accepts({0, true, true}, {0, 1, 2}));
    EXPECT_FALSE(accepts({0, true, true}, {0, 2}));
    EXPECT_FALSE(accepts({0, true, true}, {0, 0}));
    EXPECT_TRUE(accepts({0, true, false}, {0, 2}));
    EXPECT_FALSE(accepts({0, true, false}, {2, 1}));
    EXPECT_TRUE(accepts({0, false, true}, {2, 0, 1}));
    EXPECT_FALSE(accepts({0, false, false}, {2, 0, 2}));
}

TEST(SshTransport, DataThatArrivesDuringAKeyExchangeEndsTheSession)
{
    Ends ends(chacha(true));
    ends.server.receive(ends.client.seal(dataOn(0)));
    const Packet straggler = ends.client.seal(dataOn(0));
    ends.client.rekey();
    ends.client.onSenderDry();
    ends.exchange(false);
    EXPECT_FALSE(ends.server.receive(straggler));
    EXPECT_EQ(ends.server.failure(), "CHANNEL_DATA arrived out of order");
}

} // namespace tunnelsim::protocol::ssh
