#include "tunnelsim/security/tls/rules/Handshake.h"

#include <algorithm>
#include <stdexcept>

namespace tunnelsim::protocol {

namespace {
constexpr int MESSAGE_HEADER = 4;
constexpr int RANDOM = 32;
constexpr int SESSION_ID = 32;

constexpr int extension(int bodyBytes)
{
    return 4 + bodyBytes;
}

int suiteCount(const HandshakeTerms& terms)
{
    return static_cast<int>(terms.suites().size());
}

int certificateListBytes(const Credential& own, int extensionsBytes)
{
    int bytes = 3;
    for (const Credential& sent : own.certificatesSent())
        bytes += 3 + sent.certificateBytes + extensionsBytes;
    return bytes;
}

int schemesBytes(const HandshakeTerms& terms)
{
    return 2 + 2 * signatureSchemeCount(terms);
}

// One list for each end's key. The IETF's comparison of protocols counts the server's answers as lists too.
int certificateTypesBytes(const HandshakeTerms& terms)
{
    return terms.rawPublicKeys ? 2 * extension(2) : 0;
}

int signedBytes(const Credential& signer)
{
    return 2 + 2 + signer.signatureBytes();
}

int clientHelloBody(const HandshakeTerms& terms)
{
    const bool tls13 = terms.suite->isTls13();
    const int ticket = terms.offeredTicketBytes;
    int bytes = 2 + RANDOM + 1 + 2 + 2 * suiteCount(terms) + 2 + 2; // with the suites and compression
    bytes += extension(schemesBytes(terms)) + certificateTypesBytes(terms);
    if (usesCurves(terms))
        bytes += extension(2 + 2 * std::max(static_cast<int>(terms.groups.size()), 1));
    if (!terms.isLean()) {
        bytes += (tls13 || ticket > 0 ? SESSION_ID : 0) + extension(0); // extended master secret
        bytes += terms.sessionTickets ? extension(tls13 ? 0 : ticket) : 0;
        bytes += terms.encryptThenMac ? extension(0) : 0;
        bytes += (offersPointFormats(terms) ? extension(4) : 0) + (signalsRenegotiation(terms) ? 2 : 0);
    }
    if (tls13) {
        bytes += extension(3) + extension(2 + 4 + terms.group.shareBytes);   // versions, share
        bytes += !terms.isLean() || terms.sessionTickets ? extension(2) : 0; // PSK modes
        if (ticket > 0)
            bytes += extension(2 + 2 + ticket + 4 + 2 + 1 + terms.suite->hashBytes); // identity and binder
    }
    return bytes;
}

// Up to its extensions, and in version 1.3 with the one that says so.
int serverHelloFrame(const HandshakeTerms& terms)
{
    const int bytes = 2 + RANDOM + 1 + 2 * suiteCount(terms) + 1 + 2;
    return terms.suite->isTls13() ? bytes + (terms.isLean() ? 0 : SESSION_ID) + extension(2) : bytes;
}

int retryRequestBody(const HandshakeTerms& terms)
{
    return serverHelloFrame(terms) + (terms.retried ? extension(2) : 0);
}

int serverHelloBody(const HandshakeTerms& terms)
{
    int bytes = serverHelloFrame(terms);
    if (terms.suite->isTls13())
        return bytes + extension(4 + terms.group.serverShareBytes) + (terms.resumed ? extension(2) : 0);
    bytes += extension(1) + extension(0); // secure renegotiation, extended master secret
    bytes += terms.sessionTickets && !terms.resumed ? extension(0) : SESSION_ID;
    if (terms.encryptThenMac && terms.suite->cipher.mode == BulkCipher::Mode::Cbc)
        bytes += extension(0);
    if (usesCurves(terms) && !terms.resumed)
        bytes += extension(4);
    return bytes;
}

int serverKeyExchangeBody(const HandshakeTerms& terms)
{
    const int share = terms.group.shareBytes;
    const int parameters = terms.group.elliptic ? 3 + 1 + share : (2 + share) + (2 + 1) + (2 + share);
    return parameters + signedBytes(terms.server);
}

int clientKeyExchangeBody(const HandshakeTerms& terms)
{
    switch (terms.suite->keyExchange) {
    case KeyExchange::Rsa: return 2 + terms.server.publicKeyBytes();
    case KeyExchange::Ecdh: return 1 + terms.server.publicKeyBytes();
    default: return (terms.group.elliptic ? 1 : 2) + terms.group.shareBytes;
    }
}
} // namespace

bool usesCurves(const HandshakeTerms& terms)
{
    const std::vector<const CipherSuite *> suites = terms.suites();
    return std::any_of(suites.begin(), suites.end(), [](const CipherSuite *suite) {
        return suite->keyExchange != KeyExchange::Rsa && suite->keyExchange != KeyExchange::Dhe;
    });
}

bool needsOpenSsl35(const HandshakeTerms& terms)
{
    const auto isPostQuantum = [](const Group& group) { return group.isPostQuantum(); };
    return std::any_of(terms.groups.begin(), terms.groups.end(), isPostQuantum) ||
           terms.client.algorithm == Authentication::MlDsa || terms.server.algorithm == Authentication::MlDsa;
}

bool offersPointFormats(const HandshakeTerms& terms)
{
    const auto isCurve = [](const Group& group) { return group.elliptic && !group.isPostQuantum(); };
    return !terms.isLean() &&
           (needsOpenSsl35(terms) ? std::any_of(terms.groups.begin(), terms.groups.end(), isCurve) : usesCurves(terms));
}

int signatureSchemeCount(const HandshakeTerms& terms)
{
    return terms.isLean() ? 1 : needsOpenSsl35(terms) ? 20 : 13;
}

int messageBytes(Content message, Role sender, const HandshakeTerms& terms)
{
    using C = Content;
    const bool tls13 = terms.suite->isTls13();
    const Credential& own = sender == Role::Server ? terms.server : terms.client;
    switch (message) {
    case C::ClientHello: return MESSAGE_HEADER + clientHelloBody(terms);
    case C::ServerHello: return MESSAGE_HEADER + serverHelloBody(terms);
    case C::HelloRetryRequest: return MESSAGE_HEADER + retryRequestBody(terms);
    case C::KeyUpdate: return MESSAGE_HEADER + 1;
    case C::NewSessionTicket: // lifetime; in TLS 1.3 also an age offset, a nonce and extensions
        return MESSAGE_HEADER + 4 + 2 + ticketBytes(terms) + (tls13 ? 4 + 1 + 8 + 2 : 0);
    case C::EncryptedExtensions: return MESSAGE_HEADER + 2 + certificateTypesBytes(terms);
    case C::Certificate: // in TLS 1.3 with a context and extensions
        return MESSAGE_HEADER + (tls13 ? 1 : 0) + certificateListBytes(own, tls13 ? 2 : 0);
    case C::ServerKeyExchange: return MESSAGE_HEADER + serverKeyExchangeBody(terms);
    case C::CertificateRequest:
        return MESSAGE_HEADER + 1 + 2 + (tls13 ? extension(schemesBytes(terms)) : schemesBytes(terms) + 2);
    case C::ServerHelloDone: return MESSAGE_HEADER;
    case C::CertificateVerify: return MESSAGE_HEADER + signedBytes(own);
    case C::ClientKeyExchange: return MESSAGE_HEADER + clientKeyExchangeBody(terms);
    case C::Finished: return MESSAGE_HEADER + (tls13 ? terms.suite->hashBytes : 12);
    case C::ChangeCipherSpec: return 1;
    case C::CloseNotify:
    case C::FatalAlert: return 2;
    default: throw std::logic_error(std::string(nameOf(message)) + " has no fixed size in TLS");
    }
}

int ticketBytes(const HandshakeTerms& terms)
{
    // RFC 5077, section 4: key name, IV and MAC around a padded session. The session's size is OpenSSL 3.0's.
    constexpr int ENVELOPE = 16 + 16 + 32;
    int session = terms.suite->isTls13() ? 81 + terms.suite->hashBytes : 95;
    if (terms.mutual)
        session += 6 + terms.client.certificateBytes;
    return ENVELOPE + (session / 16 + 1) * 16;
}

} // namespace tunnelsim::protocol
