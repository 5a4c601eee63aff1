#include "Measured.h"
#include "TlsPair.h"
#include "tunnelsim/security/tls/rules/Diversity.h"
#include "tunnelsim/security/tls/rules/Operations.h"

#include <gtest/gtest.h>

#include <set>

namespace tunnelsim::protocol {
namespace {

const std::string SUITE = "TLS_AES_256_GCM_SHA384";

TlsSettings withGroups(const std::string& names, const std::string& key = "auto")
{
    TlsSettings settings = settingsFor(SUITE, key);
    const std::vector<Group> groups = makeGroups(names, *settings.suite);
    settings.group = groups.front();
    settings.furtherGroups.assign(groups.begin() + 1, groups.end());
    settings.mutualAuthentication = false;
    return settings;
}

TEST(PostQuantum, EachMessageHasOpenSslsLength)
{
    const std::vector<Row> rows = readMeasured("handshakes_post_quantum.csv");
    int handshakes = 0;
    for (auto row = rows.begin(); row != rows.end(); handshakes++) {
        SCOPED_TRACE(row->at("client_groups") + " " + row->at("key") + " " + row->at("issuers"));
        TlsSettings server = withGroups(row->at("server_group"), row->at("key"));
        if (row->at("issuers") != "none")
            server.credential = withIssuers(server.credential, row->at("issuers"), *server.suite);
        for (const std::vector<Record>& flight : TlsPair(withGroups(row->at("client_groups")), server).converse())
            for (const Record& record : flight) {
                if (record.content == Content::ChangeCipherSpec)
                    continue;
                ASSERT_EQ(nameOf(record.content), row->at("message"));
                // Each signature of ECDSA and each serial number has a random length.
                const bool isSigned =
                    record.content == Content::Certificate || record.content == Content::CertificateVerify;
                const size_t slack = isSigned ? 4 * server.credential.certificatesSent().size() : 0;
                EXPECT_NEAR(record.plaintextBytes, std::stoi(row->at("message_bytes")), slack) << row->at("message");
                ++row;
            }
    }
    EXPECT_EQ(handshakes, 13);
}

TEST(PostQuantum, AServerAsksForAnotherShareOnlyIfItCannotUseTheFirst)
{
    const auto flights = [](const std::string& client, const std::string& server) {
        TlsPair pair(withGroups(client), withGroups(server));
        const size_t count = pair.converse().size();
        return pair.client.isEstablished() ? std::to_string(count) + " " + pair.client.currentTerms().group.name
                                           : pair.server.failure();
    };
    EXPECT_EQ(flights("X25519 MLKEM768", "MLKEM768 X25519"), "4 X25519");
    EXPECT_EQ(flights("X25519 P-256 MLKEM768", "MLKEM768 P-256"), "6 MLKEM768");
    EXPECT_EQ(flights("X25519", "MLKEM768"),
              "no shared group: the client offers X25519 and the server accepts MLKEM768");
}

TEST(PostQuantum, NeedsVersion13)
{
    const CipherSuite& old = findCipherSuite("ECDHE-ECDSA-AES128-GCM-SHA256");
    EXPECT_THROW(makeGroup("X25519MLKEM768", old), std::invalid_argument);
    EXPECT_THROW(makeCredential("ML-DSA-65", old), std::invalid_argument);
    EXPECT_THROW(withIssuers(makeCredential("auto", old), "ML-DSA-65", old), std::invalid_argument);
}

TEST(PostQuantum, AHybridCostsBothPartsAndAChainOneCheckForEachIssuer)
{
    TlsSettings settings = withGroups("X25519MLKEM768", "ML-DSA-44");
    settings.credential = withIssuers(settings.credential, "ML-DSA-65 RSA-4096", *settings.suite);
    const HandshakeTerms terms = initialTerms(Role::Server, settings, 0);
    EXPECT_EQ(operationsToSend(Content::ServerHello, Role::Server, terms),
              (Operations{"x25519", "x25519", "ml-kem-768-encaps"}));
    EXPECT_EQ(operationsToReceive(Content::Certificate, Role::Server, terms),
              (Operations{"ml-dsa-65-verify", "rsa-4096-verify"}));
}

TEST(PostQuantum, AHybridFallsOnlyWithBothOfItsParts)
{
    const auto falls = [](const std::string& rest, const std::set<std::string_view>& faults) {
        return isBroken(parseChoice(SUITE + rest), [&](std::string_view name) { return faults.count(name) > 0; });
    };
    EXPECT_FALSE(falls("/X25519MLKEM768", {"ECDH"}));
    EXPECT_FALSE(falls("/X25519MLKEM768", {"ML-KEM"}));
    EXPECT_TRUE(falls("/X25519MLKEM768", {"ECDH", "ML-KEM"}));
    EXPECT_FALSE(falls("/MLKEM768/ML-DSA-65", {"ECDH", "ECDSA", "RSA", "DH"}));
    EXPECT_TRUE(falls("/MLKEM768/ML-DSA-65", {"ML-DSA"}));
}

TEST(PostQuantum, GroupsAndKeysCountTowardsDiversity)
{
    const auto score = [](const std::string& one, const std::string& other) {
        return diversityScore(parseChoices(SUITE + one + " " + SUITE + other));
    };
    EXPECT_EQ(score("/X25519MLKEM768", "/X25519MLKEM768"), 0);
    // Three of a key exchange's four properties, and all of a signature's, in one of four parts.
    EXPECT_DOUBLE_EQ(score("/X25519", "/MLKEM768"), 3.0 / 16);
    EXPECT_DOUBLE_EQ(score("/X25519", "/X25519MLKEM768"), 3.0 / 32);
    EXPECT_DOUBLE_EQ(score("/X25519/P-256", "/X25519/ML-DSA-65"), 1.0 / 4);
}

} // namespace
} // namespace tunnelsim::protocol
