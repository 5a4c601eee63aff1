// Holds DTLS against measured/wolfssl.csv. Where the RFCs leave a choice and the model makes another, no row is read.

#include "DtlsPair.h"
#include "Measured.h"

#include <gtest/gtest.h>

#include <iterator>
#include <set>

namespace tunnelsim::protocol::dtls {
namespace {
using Packet = DtlsPair::Packet;

/// wolfSSL's unified header always has a length. The model leaves it out, as the last record of a datagram may.
constexpr int LENGTH_FIELD_BYTES = 2;
/// Small enough for the certificate to have a datagram of its own.
constexpr int SMALL_MTU = 256;

const std::map<Content, std::string> NAMES{{Content::ClientHello, "ClientHello"},
                                           {Content::ServerHello, "ServerHello"},
                                           {Content::HelloVerifyRequest, "HelloVerifyRequest"},
                                           {Content::NewSessionTicket, "NewSessionTicket"},
                                           {Content::HelloRetryRequest, "HelloRetryRequest"},
                                           {Content::EncryptedExtensions, "EncryptedExtensions"},
                                           {Content::Certificate, "Certificate"},
                                           {Content::ServerKeyExchange, "ServerKeyExchange"},
                                           {Content::CertificateRequest, "CertificateRequest"},
                                           {Content::ServerHelloDone, "ServerHelloDone"},
                                           {Content::CertificateVerify, "CertificateVerify"},
                                           {Content::ClientKeyExchange, "ClientKeyExchange"},
                                           {Content::Finished, "Finished"},
                                           {Content::KeyUpdate, "KeyUpdate"},
                                           {Content::Ack, "Ack"},
                                           {Content::ChangeCipherSpec, "ChangeCipherSpec"}};

/// The messages that begin in a packet.
std::vector<std::string> messagesOf(const Packet& packet)
{
    std::vector<std::string> names;
    for (const Record& record : packet.datagram.records) {
        if (record.content == Content::Ack)
            names.push_back(NAMES.at(record.content));
        record.forEachFragment([&](const Fragment& fragment) {
            if (fragment.offset == 0)
                names.push_back(NAMES.at(fragment.content));
        });
    }
    return names;
}

bool holds(const Packet& packet, const std::string& message)
{
    const std::vector<std::string> names = messagesOf(packet);
    return std::count(names.begin(), names.end(), message) > 0;
}

/// The two ends with the suite and the connection IDs of a row.
struct WolfPair : DtlsPair {
    explicit WolfPair(const Row& row)
    {
        Settings settings = settingsFor(row.at("suite"));
        is13 = settings.tls.suite->isTls13();
        settings.tls.sessionTickets = is13;
        settings.connectionIdBytes = std::stoi(row.at("cid_bytes"));
        // The measured hellos have neither extension.
        settings.checksPaths = false;
        settings.heartbeat.mode = HeartbeatMode::Off;
        client.settings = server.settings = settings;
        cookies = !is13 || row.at("given") == "cookie";
    }

    void establish()
    {
        connect();
        runFor(1min);
    }

    /// Drops the first datagram that `matches`, and keeps it in `lost`.
    void loseFirst(const std::function<bool(const Packet&)>& matches)
    {
        drops = [this, matches](const Packet& packet) {
            if (lost || !matches(packet))
                return false;
            lost = packet;
            return true;
        };
    }

    const Packet& first(const std::string& message) const
    {
        const auto found =
            std::find_if(log.begin(), log.end(), [&](const Packet& packet) { return holds(packet, message); });
        return log.at(found - log.begin());
    }

    int bytesWithLength(const Packet& packet) const
    {
        return packet.datagram.bytes() + (is13 ? LENGTH_FIELD_BYTES : 0);
    }

    /// In the table's form, with a slash where the direction changes.
    std::string flights() const
    {
        std::string text;
        bool toServer = true;
        for (const Packet& packet : log)
            for (const std::string& name : messagesOf(packet)) {
                const bool turns = std::exchange(toServer, packet.toServer()) != packet.toServer();
                text += (text.empty() ? "" : turns ? " / " : " ") + name;
            }
        return text;
    }

    bool is13;
    std::optional<Packet> lost;
};

/// With an empty `given`, all rows of the fact.
template <typename Check> void forEachRow(const std::string& fact, const std::string& given, const Check& check)
{
    int rows = 0;
    for (const Row& row : readMeasured("wolfssl.csv")) {
        if (row.at("fact") != fact || (!given.empty() && row.at("given") != given))
            continue;
        SCOPED_TRACE(fact + "," + row.at("suite") + "," + row.at("cid_bytes") + "," + row.at("given"));
        WolfPair pair(row);
        check(pair, row);
        rows++;
    }
    EXPECT_GT(rows, 0) << fact;
}

int valueOf(const Row& row)
{
    return std::stoi(row.at("value"));
}

/// wolfSSL waits with a socket's timeout, which Linux lets expire up to an eighth late. The relay adds a little.
void expectTimer(Duration model, const Row& row)
{
    const double milliseconds = std::chrono::duration<double, std::milli>(model).count();
    EXPECT_GE(valueOf(row), milliseconds);
    EXPECT_LE(valueOf(row), milliseconds * 9 / 8 + 5);
}

void expectRecordBytes(WolfPair& pair, const Row& row)
{
    pair.establish();
    pair.sendNumber(pair.client, 1, std::stoi(row.at("given")));
    pair.runFor(1s);
    EXPECT_EQ(pair.bytesWithLength(pair.log.back()), valueOf(row));
}

TEST(WolfSsl, ADataRecordHasTheMeasuredLength)
{
    forEachRow("record_bytes", "100", expectRecordBytes);
}

// With CCM_8 it is padded to the 16 bytes of ciphertext that mask its number (RFC 9147, section 4.2.3).
TEST(WolfSsl, ARecordOfOneByteHasTheMeasuredLength)
{
    forEachRow("record_bytes", "1", expectRecordBytes);
}

TEST(WolfSsl, TheFlightsHaveTheMeasuredMessagesAndRoundTrips)
{
    forEachRow("flights", "", [](WolfPair& pair, const Row& row) {
        pair.establish();
        EXPECT_EQ(pair.flights(), row.at("value"));
    });
    forEachRow("round_trips_to_finished", "", [](WolfPair& pair, const Row& row) {
        pair.establish();
        const auto finished = std::find_if(pair.log.begin(), pair.log.end(), [](const Packet& packet) {
            return packet.toServer() && holds(packet, "Finished");
        });
        ASSERT_NE(finished, pair.log.end());
        EXPECT_EQ(finished->at - Time{}, valueOf(row) * 2 * pair.delay);
    });
}

TEST(WolfSsl, AConnectionIdAddsTheMeasuredBytesToAHello)
{
    forEachRow("hello_growth_bytes", "", [](WolfPair& pair, const Row& row) {
        WolfPair plain(row);
        plain.client.settings.connectionIdBytes = plain.server.settings.connectionIdBytes = 0;
        const auto helloBytes = [&](WolfPair& ends) {
            ends.establish();
            return ends.first(row.at("given")).datagram.records.front().wireBytes;
        };
        EXPECT_EQ(helloBytes(pair) - helloBytes(plain), valueOf(row));
    });
}

TEST(WolfSsl, AnAckHasTheMeasuredLength)
{
    forEachRow("ack_bytes", "", [](WolfPair& pair, const Row& row) {
        // The ACK of the client's last flight names as many records as the MTU cuts that into.
        const size_t numbers = std::stoul(row.at("given"));
        for (int mtu = 1500; mtu >= leastMtu(pair.client.settings); mtu -= 10) {
            WolfPair ends(row);
            ends.mtu = mtu;
            ends.establish();
            for (const Packet& ack : ends.sent(Content::Ack))
                if (ack.datagram.records.front().acknowledged.size() == numbers) {
                    EXPECT_EQ(ends.bytesWithLength(ack), valueOf(row));
                    return;
                }
        }
        ADD_FAILURE() << "no ACK names so many records";
    });
}

TEST(WolfSsl, AKeyUpdateHasTheMeasuredLengthAndAnswers)
{
    const auto update = [](WolfPair& pair) {
        pair.establish();
        pair.log.clear();
        pair.client.end->renegotiate(pair.now);
        pair.sendNumber(pair.client, 1);
        pair.runFor(1s);
        pair.sendNumber(pair.client, 2);
        pair.runFor(1s);
    };
    forEachRow("key_update_bytes", "", [&](WolfPair& pair, const Row& row) {
        update(pair);
        EXPECT_EQ(pair.bytesWithLength(pair.first("KeyUpdate")), valueOf(row));
    });
    forEachRow("key_update_flights", "", [&](WolfPair& pair, const Row& row) {
        update(pair);
        // The server's two answers leave at the same instant, and their order is free.
        std::stable_sort(pair.log.begin(), pair.log.end(), [](const Packet& a, const Packet& b) {
            return std::pair(a.at, holds(a, "Ack")) < std::pair(b.at, holds(b, "Ack"));
        });
        EXPECT_EQ(pair.flights(), row.at("value"));
    });
    forEachRow("key_update_data_epochs", "", [&](WolfPair& pair, const Row& row) {
        update(pair);
        std::string epochs;
        for (const Packet& data : pair.sent(Content::ApplicationData))
            epochs += (epochs.empty() ? "" : " ") + std::to_string(data.datagram.records.front().epoch);
        EXPECT_EQ(epochs, row.at("value"));
    });
}

TEST(WolfSsl, AnUnansweredHelloIsRepeatedAfterTheMeasuredTimes)
{
    forEachRow("timeout_ms", "", [](WolfPair& pair, const Row& row) {
        pair.loss = 1;
        pair.connect();
        pair.runFor(10min);
        const size_t copy = std::stoul(row.at("given"));
        expectTimer(pair.log.at(copy).at - pair.log.at(copy - 1).at, row);
    });
}

/// Runs a handshake that loses one datagram of the server, or a key update that loses its request.
void lose(WolfPair& pair, const std::string& message)
{
    const bool isUpdate = message == "KeyUpdate";
    pair.mtu = SMALL_MTU;
    pair.loseFirst([=](const Packet& packet) {
        const Record& record = packet.datagram.records.front();
        if (message == "Certificate")
            return !packet.toServer() && record.content == Content::Certificate && record.furtherFragments.empty();
        return packet.toServer() == isUpdate && holds(packet, message);
    });
    pair.establish();
    if (isUpdate) {
        pair.client.end->renegotiate(pair.now);
        pair.runFor(1min);
    }
}

TEST(WolfSsl, ALossIsAcknowledgedAfterTheMeasuredTime)
{
    const auto check = [](WolfPair& pair, const Row& row) {
        lose(pair, row.at("given"));
        expectTimer(pair.first("Ack").at - pair.lost.value().at - pair.delay, row);
    };
    forEachRow("ack_delay_ms", "Finished", check);
    forEachRow("prompt_ack_delay_ms", "Certificate", check);
}

TEST(WolfSsl, ALostServerHelloBringsAnEmptyAckAtOnce)
{
    forEachRow("empty_ack_bytes", "ServerHello", [](WolfPair& pair, const Row& row) {
        lose(pair, "ServerHello");
        EXPECT_EQ(pair.first("Ack").datagram.bytes(), valueOf(row));
        EXPECT_EQ(pair.first("Ack").at, pair.lost.value().at + pair.delay);
        EXPECT_TRUE(pair.client.end->isEstablished());
        EXPECT_LT(pair.log.back().at - Time{}, pair.client.settings.timer.initial);
    });
}

TEST(WolfSsl, ALossRepeatsTheMeasuredMessages)
{
    for (const char *message : {"ServerHello", "Certificate", "Finished", "Ack", "KeyUpdate"})
        forEachRow("repeated", message, [](WolfPair& pair, const Row& row) {
            lose(pair, row.at("given"));
            std::set<std::tuple<bool, int, int>> seen;
            std::set<std::string> repeated;
            for (const Packet& packet : pair.log)
                for (const Record& record : packet.datagram.records)
                    record.forEachFragment([&](const Fragment& fragment) {
                        if (!seen.emplace(packet.toServer(), fragment.messageSequence, fragment.offset).second)
                            repeated.insert(NAMES.at(fragment.content));
                    });
            std::istringstream words(row.at("value"));
            std::set<std::string> expected(std::istream_iterator<std::string>(words), {});
            // What shared the lost record is lost with it. wolfSSL has one message in a record.
            for (const Record& record : pair.lost.value().datagram.records)
                record.forEachFragment([&](const Fragment& fragment) { expected.insert(NAMES.at(fragment.content)); });
            EXPECT_EQ(repeated, expected);
        });
}

TEST(WolfSsl, WithoutThePathCheckASessionFollowsOneRecord)
{
    forEachRow("move", "pending_peer", [](WolfPair& pair, const Row& row) {
        pair.establish();
        pair.log.clear();
        pair.clientAddress.port++;
        pair.sendNumber(pair.client, 1);
        pair.runFor(1s);
        EXPECT_EQ(pair.server.end->peer() == pair.clientAddress ? "follows" : "ignores", row.at("value"));
        EXPECT_EQ(pair.log.size(), 1U);
    });
}

} // namespace
} // namespace tunnelsim::protocol::dtls
