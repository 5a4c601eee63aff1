#include "tunnelsim/security/dtls/rules/DtlsBytes.h"
#include "tunnelsim/security/dtls/rules/Flight.h"
#include "tunnelsim/security/ssh/rules/SshBytes.h"
#include "tunnelsim/security/tls/rules/CertificateBytes.h"
#include "tunnelsim/security/tls/rules/TlsBytes.h"

#include <gtest/gtest.h>

#include <array>

namespace tunnelsim::protocol::wire {
namespace {

HandshakeTerms termsWith(const CipherSuite& suite, unsigned options)
{
    HandshakeTerms terms;
    terms.suite = &suite;
    terms.group = makeGroup("auto", suite);
    terms.server = terms.client = makeCredential("auto", suite);
    terms.encryptThenMac = (options & 1U) != 0;
    terms.sessionTickets = (options & 2U) != 0;
    terms.mutual = (options & 4U) != 0;
    terms.resumed = terms.sessionTickets && (options & 8U) != 0;
    terms.offeredTicketBytes = terms.resumed ? ticketBytes(terms) : 0;
    terms.dialect = (options & 16U) != 0 ? Dialect::Lean : Dialect::Tls;
    if (suite.isTls13() && (options & 32U) != 0) {
        terms.groups = makeGroups("X25519MLKEM768 X25519", suite);
        terms.group = terms.groups.front();
        terms.retried = terms.rawPublicKeys = true;
    }
    return terms;
}

std::vector<std::pair<Role, Content>> cleartextMessages(const HandshakeTerms& terms)
{
    std::vector<std::pair<Role, Content>> messages;
    for (const Flight& flight : handshakeFlights(terms))
        for (const Content message : flight.messages)
            if (message < Content::Finished && (!terms.suite->isTls13() || isInClear(message)))
                messages.emplace_back(flight.sender, message);
    return messages;
}

TEST(Wire, EveryHandshakeMessageIsAsLongAsTheModelSays)
{
    for (const CipherSuite& suite : cipherSuites())
        for (unsigned options = 0; options < 64; options++) {
            dtls::HandshakeFields fields;
            fields.terms = termsWith(suite, options);
            fields.cookie = fields.connectionId = 7;
            fields.connectionIdBytes = static_cast<int>(options % 7);
            fields.checksPaths = fields.connectionIdBytes > 0;
            fields.heartbeat = dtls::HeartbeatMode::Allowed;
            for (const auto& [sender, message] : cleartextMessages(fields.terms)) {
                SCOPED_TRACE(std::string(suite.ianaName) + " " + nameOf(message) + " " + std::to_string(options));
                EXPECT_EQ(4 + handshakeBody(message, sender, fields.terms).size(),
                          messageBytes(message, sender, fields.terms));
                EXPECT_EQ(handshakeBody(message, sender, fields).size(), dtls::bodyBytes(message, sender, fields));
            }
        }
}

TEST(Wire, ACertificateIsOneSequenceOfAnyWantedSize)
{
    for (const char *name : {"P-256", "RSA-2048", "DSA-1024"})
        for (int size = 260; size < 1000; size++) {
            Credential key = findKey(name);
            key.certificateBytes = size;
            const Bytes bytes = certificate(key);
            ASSERT_EQ(bytes.size(), size);
            ASSERT_EQ(part(bytes, 0, 4), Bytes(Writer().number(2, 0x3082).number(2, size - 4))) << name << size;
        }
}

TEST(Wire, SshsKeyExchangeIsAsLongAsTheModelSays)
{
    for (const char *key : {"ed25519", "ecdsa-256", "rsa-3072"}) {
        ssh::TransportSettings settings;
        settings.hostKey = &ssh::findKey(key);
        std::array<ssh::Transport, 2> ends{{{Role::Client, settings}, {Role::Server, settings}}};
        int packets = 0;
        for (size_t turn = 0; turn < 20; turn++)
            for (const ssh::Packet& packet : ends.at(turn % 2).takeOutput()) {
                EXPECT_EQ(bytesOf(packet, settings).size(), packet.wireBytes) << nameOf(packet.message.type);
                ends.at(1 - turn % 2).receive(packet);
                packets++;
            }
        EXPECT_EQ(packets, 17);
    }
}

} // namespace
} // namespace tunnelsim::protocol::wire
