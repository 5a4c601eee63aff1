#include "tunnelsim/security/tls/rules/Operations.h"

#include <algorithm>

namespace tunnelsim::protocol {

namespace {
void appendAll(Operations& to, const Operations& more)
{
    to.insert(to.end(), more.begin(), more.end());
}

std::string openSslCipher(const BulkCipher& cipher)
{
    if (cipher.name == "3DES_EDE_CBC")
        return "des-ede3-cbc";
    std::string name(cipher.name.substr(0, cipher.name.rfind("_8"))); // a shorter tag takes as long
    for (char& letter : name)
        letter = letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
    return name;
}

// RSA decrypts as it signs, and encrypts as it verifies.
std::string sign(const Credential& key)
{
    return keyName(key) + "-sign";
}

std::string verify(const Credential& key)
{
    return keyName(key) + "-verify";
}

// Making a share and deriving the secret take one each.
std::string agree(const HandshakeTerms& terms)
{
    return terms.suite->keyExchange == KeyExchange::Ecdh ? "ecdh-p" + std::to_string(terms.server.keyBits)
                                                         : terms.group.operation;
}

// One step of version 1.3's key exchange, for each part that the group has.
Operations exchangeStep(const Group& group, int agreements, const char *encapsulationStep)
{
    Operations operations(*group.operation != 0 ? agreements : 0, group.operation);
    if (group.isPostQuantum())
        operations.push_back(std::string(group.encapsulation) + encapsulationStep);
    return operations;
}
} // namespace

std::string keyName(const Credential& key)
{
    const char *kind = key.algorithm == Authentication::Rsa     ? "rsa-"
                       : key.algorithm == Authentication::Dss   ? "dsa-"
                       : key.algorithm == Authentication::MlDsa ? "ml-dsa-"
                                                                : "ecdsa-p";
    return kind + std::to_string(key.keyBits);
}

Operations recordOperations(const CipherSuite& suite)
{
    Operations operations;
    if (suite.cipher.mode != BulkCipher::Mode::Null)
        operations.push_back(openSslCipher(suite.cipher));
    if (const int bytes = suite.macBytes(); bytes > 0)
        operations.push_back(bytes == 16 ? "hmac-md5" : "hmac-sha" + std::to_string(bytes == 20 ? 1 : 8 * bytes));
    return operations;
}

Operations recordOperations(const HandshakeTerms& terms)
{
    Operations operations;
    for (const CipherSuite *suite : terms.suites())
        appendAll(operations, recordOperations(*suite));
    return operations;
}

Operations operationsToSend(Content message, Role sender, const HandshakeTerms& terms)
{
    const bool tls13 = terms.suite->isTls13();
    switch (message) {
    case Content::ClientHello: return tls13 ? exchangeStep(terms.group, 1, "-keygen") : Operations{};
    case Content::ServerHello: return tls13 ? exchangeStep(terms.group, 2, "-encaps") : Operations{};
    case Content::ServerKeyExchange: return {agree(terms), sign(terms.server)};
    case Content::ClientKeyExchange:
        if (terms.suite->keyExchange == KeyExchange::Rsa)
            return {verify(terms.server)};
        return {agree(terms), agree(terms)};
    case Content::CertificateVerify: return {sign(sender == Role::Server ? terms.server : terms.client)};
    default: return {};
    }
}

Operations operationsToReceive(Content message, Role sender, const HandshakeTerms& terms)
{
    const Credential& key = sender == Role::Server ? terms.server : terms.client;
    switch (message) {
    case Content::ServerHello: return terms.suite->isTls13() ? exchangeStep(terms.group, 1, "-decaps") : Operations{};
    case Content::Certificate: {
        Operations operations;
        if (key.issuers.empty() && !terms.rawPublicKeys)
            operations.push_back(verify(key));
        for (const Credential& issuer : key.issuers)
            operations.push_back(verify(issuer));
        for (const Credential& other : key.others)
            operations.push_back(verify(other));
        return operations;
    }
    case Content::ServerKeyExchange:
    case Content::CertificateVerify: return {verify(key)};
    case Content::ClientKeyExchange:
        return {terms.suite->keyExchange == KeyExchange::Rsa ? sign(terms.server) : agree(terms)};
    default: return {};
    }
}

Operations allOperations(const TlsSettings& settings)
{
    HandshakeTerms terms = initialTerms(Role::Server, settings, 0);
    terms.client = terms.server;
    Operations operations = recordOperations(terms);
    for (const Group& group : terms.groups) {
        terms.group = group;
        for (const Flight& flight : handshakeFlights(terms))
            for (size_t index = 0; index < flight.messages.size(); index++) {
                const HandshakeTerms told = termsOfMessage(terms, flight.messages, index);
                appendAll(operations, operationsToSend(flight.messages[index], flight.sender, told));
                appendAll(operations, operationsToReceive(flight.messages[index], flight.sender, told));
            }
    }
    return operations;
}

} // namespace tunnelsim::protocol
