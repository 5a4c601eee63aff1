#pragma once

#include "tunnelsim/protocol/Role.h"
#include "tunnelsim/security/tls/rules/PublicKey.h"

namespace tunnelsim::protocol {

/// What a record holds. Handshake messages have their number on the wire.
enum class Content {
    HelloRequest = 0,
    ClientHello = 1,
    ServerHello = 2,
    HelloVerifyRequest = 3,
    NewSessionTicket = 4,
    /// On the wire it is a ServerHello.
    HelloRetryRequest = 6,
    EncryptedExtensions = 8,
    Certificate = 11,
    ServerKeyExchange = 12,
    CertificateRequest = 13,
    ServerHelloDone = 14,
    CertificateVerify = 15,
    ClientKeyExchange = 16,
    Finished = 20,
    KeyUpdate = 24,
    /// DTLS 1.3's, of handshake records.
    Ack = 255,
    ChangeCipherSpec = 256,
    CloseNotify,
    FatalAlert,
    HeartbeatRequest,
    HeartbeatResponse,
    PathChallenge,
    PathResponse,
    ApplicationData,
};

const char *nameOf(Content content);

/// Whether a message of version 1.3 comes before the keys.
inline bool isInClear(Content message)
{
    return message == Content::ClientHello || message == Content::ServerHello ||
           message == Content::HelloRetryRequest || message == Content::ChangeCipherSpec;
}

/// What carries a handshake of version 1.3. Only TLS's own has the padding for middleboxes, and OpenSSL's extensions.
/// The others have just the extensions that they need.
enum class Dialect { Tls, Lean };

/// One of vtTLS's suites, with the server's certificate for it.
struct DiverseSuite {
    const CipherSuite *suite = nullptr;
    Group group;
    Credential signer;
};

struct TlsSettings {
    const CipherSuite *suite = nullptr;
    Credential credential;
    Group group;
    /// The server asks for a certificate.
    bool mutualAuthentication = true;
    bool encryptThenMac = true;
    bool sessionTickets = true;
    /// vtTLS negotiates k of these. Empty for TLS.
    std::vector<DiverseSuite> diverseSuites{};
    int k = 1;
    /// Accepted beside `group`, and less wanted. A client sends no share for them.
    std::vector<Group> furtherGroups{};
    Dialect dialect = Dialect::Tls;
    bool rawPublicKeys = false;
};

/// What one side knows of a handshake so far. It decides the flights and the size of each message.
struct HandshakeTerms {
    const CipherSuite *suite = nullptr;
    Group group;
    bool encryptThenMac = false;
    bool sessionTickets = false;
    /// The ticket in the ClientHello; 0 for none.
    int offeredTicketBytes = 0;
    bool resumed = false;
    bool mutual = false;
    Credential server;
    Credential client;
    /// Those that a side has, and after the hellos the k that were chosen. `suite` and `group` are the first one's.
    std::vector<DiverseSuite> diverseSuites;
    int k = 1;
    /// All that a side accepts, the most wanted first. `group` is the one in use.
    std::vector<Group> groups;
    /// The server has asked for the share of another group.
    bool retried = false;
    Dialect dialect = Dialect::Tls;
    bool rawPublicKeys = false;

    /// All of those, or TLS's one.
    std::vector<const CipherSuite *> suites() const;
    bool isLean() const { return dialect == Dialect::Lean && suite->isTls13(); }
};

/// Whether the hellos have the extensions of elliptic curves.
bool usesCurves(const HandshakeTerms& terms);

/// Whether anything is post-quantum, so that the hellos are those of OpenSSL 3.5 with TLS 1.3 alone.
bool needsOpenSsl35(const HandshakeTerms& terms);
bool offersPointFormats(const HandshakeTerms& terms);
inline bool signalsRenegotiation(const HandshakeTerms& terms)
{
    return !terms.isLean() && !needsOpenSsl35(terms);
}

/// How many a hello or a CertificateRequest lists.
int signatureSchemeCount(const HandshakeTerms& terms);

/// What a side knows before the first message. A client that holds a ticket offers it.
HandshakeTerms initialTerms(Role role, const TlsSettings& settings, int ticketBytes);

/// Narrows a server's terms to a client's offer. Returns why they have nothing in common, or an empty string.
std::string answerOffer(HandshakeTerms& terms, const HandshakeTerms& offer);

/// Takes what a ServerHello has decided over into a client's terms.
void acceptAnswer(HandshakeTerms& terms, const HandshakeTerms& answer);

/// Messages that one side writes at once.
struct Flight {
    Role sender;
    std::vector<Content> messages;
};

/// RFC 5246, section 7.3, with RFC 5077's tickets; RFC 8446, section 2, for TLS in middlebox compatibility mode.
std::vector<Flight> handshakeFlights(const HandshakeTerms& terms);

/// The terms for one message of a flight. Each of vtTLS's key exchanges has those of its own suite.
HandshakeTerms termsOfMessage(const HandshakeTerms& terms, const std::vector<Content>& flight, size_t index);

/// A message's length with its four-byte header, with the extensions of an OpenSSL 3.0 that offers a single suite,
/// or of an OpenSSL 3.5 where anything is post-quantum.
int messageBytes(Content message, Role sender, const HandshakeTerms& terms);

/// The ticket that the server issues. OpenSSL's holds the whole session, the client's certificate included.
int ticketBytes(const HandshakeTerms& terms);

} // namespace tunnelsim::protocol
