#include "tunnelsim/security/tls/rules/Handshake.h"

#include "tunnelsim/security/tls/rules/Diversity.h"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace tunnelsim::protocol {

namespace {
using C = Content;

bool isEphemeral(const CipherSuite *suite)
{
    return suite->keyExchange == KeyExchange::Dhe || suite->keyExchange == KeyExchange::Ecdhe;
}

std::vector<Content> present(std::initializer_list<std::pair<Content, int>> counts)
{
    std::vector<Content> messages;
    for (const auto& [message, count] : counts)
        messages.insert(messages.end(), count, message);
    return messages;
}

std::vector<Flight> tls12Flights(const HandshakeTerms& terms)
{
    if (terms.resumed)
        return {{Role::Client, {C::ClientHello}},
                {Role::Server, {C::ServerHello, C::ChangeCipherSpec, C::Finished}},
                {Role::Client, {C::ChangeCipherSpec, C::Finished}}};
    const Suites suites = terms.suites();
    const auto ephemeral = static_cast<int>(std::count_if(suites.begin(), suites.end(), isEphemeral));
    return {{Role::Client, {C::ClientHello}},
            {Role::Server, present({{C::ServerHello, true},
                                    {C::Certificate, true},
                                    {C::ServerKeyExchange, ephemeral},
                                    {C::CertificateRequest, terms.mutual},
                                    {C::ServerHelloDone, true}})},
            {Role::Client, present({{C::Certificate, terms.mutual},
                                    {C::ClientKeyExchange, static_cast<int>(suites.size())},
                                    {C::CertificateVerify, terms.mutual},
                                    {C::ChangeCipherSpec, true},
                                    {C::Finished, true}})},
            {Role::Server,
             present({{C::NewSessionTicket, terms.sessionTickets}, {C::ChangeCipherSpec, true}, {C::Finished, true}})}};
}

std::vector<Flight> tls13Flights(const HandshakeTerms& terms)
{
    const bool full = !terms.resumed;
    const bool mutual = full && terms.mutual;
    // For middleboxes, each end sends one ChangeCipherSpec at the earliest place.
    const bool pads = !terms.isLean();
    std::vector<Flight> flights{{Role::Client, {C::ClientHello}}};
    if (terms.retried) {
        flights.push_back({Role::Server, present({{C::HelloRetryRequest, true}, {C::ChangeCipherSpec, pads}})});
        flights.push_back({Role::Client, present({{C::ChangeCipherSpec, pads}, {C::ClientHello, true}})});
    }
    flights.push_back({Role::Server, present({{C::ServerHello, true},
                                              {C::ChangeCipherSpec, pads && !terms.retried},
                                              {C::EncryptedExtensions, true},
                                              {C::CertificateRequest, mutual},
                                              {C::Certificate, full},
                                              {C::CertificateVerify, full},
                                              {C::Finished, true}})});
    flights.push_back({Role::Client, present({{C::ChangeCipherSpec, pads && !terms.retried},
                                              {C::Certificate, mutual},
                                              {C::CertificateVerify, mutual},
                                              {C::Finished, true}})});
    // OpenSSL issues two tickets after a full handshake and replaces the one that a resumption used.
    if (terms.sessionTickets)
        flights.insert(flights.end(), full && pads ? 2 : 1, {Role::Server, {C::NewSessionTicket}});
    return flights;
}

std::string namesOf(const HandshakeTerms& terms)
{
    std::string names;
    for (const CipherSuite *suite : terms.suites())
        names += (names.empty() ? "" : ", ") + std::string(suite->ianaName);
    return names;
}

// Each suite takes a certificate that no other has, while there is one of its kind.
void shareOutCertificates(HandshakeTerms& terms)
{
    std::vector<Credential> unused = terms.server.others;
    unused.insert(unused.begin(), terms.server);
    for (DiverseSuite& entry : terms.diverseSuites) {
        const auto fits = [&](const Credential& key) { return key.algorithm == entry.suite->authentication; };
        if (const auto key = std::find_if(unused.begin(), unused.end(), fits); key != unused.end()) {
            entry.signer = *key;
            unused.erase(key);
        }
    }
}

// Returns false if fewer than k are shared.
bool chooseSuites(HandshakeTerms& terms, const Suites& offered)
{
    Suites shared;
    for (const CipherSuite *suite : terms.suites())
        if (std::find(offered.begin(), offered.end(), suite) != offered.end())
            shared.push_back(suite);
    if (static_cast<int>(shared.size()) < terms.k)
        return false;
    if (terms.diverseSuites.empty())
        return true;
    const Suites chosen = mostDiverse(shared, terms.k);
    const auto isLeftOut = [&](const DiverseSuite& entry) {
        return std::find(chosen.begin(), chosen.end(), entry.suite) == chosen.end();
    };
    std::vector<DiverseSuite>& entries = terms.diverseSuites;
    entries.erase(std::remove_if(entries.begin(), entries.end(), isLeftOut), entries.end());
    terms.suite = entries.front().suite;
    terms.group = entries.front().group;
    shareOutCertificates(terms);
    return true;
}

const Group& groupFor(const CipherSuite *suite, const HandshakeTerms& terms)
{
    for (const DiverseSuite& entry : terms.diverseSuites)
        if (entry.suite == suite)
            return entry.group;
    return terms.group;
}

// In version 1.3 a server that can use the client's share does, as OpenSSL's. Returns false if they share no group.
bool chooseGroup(HandshakeTerms& terms, const HandshakeTerms& offer)
{
    const auto shared =
        std::find_first_of(terms.groups.begin(), terms.groups.end(), offer.groups.begin(), offer.groups.end());
    if (shared == terms.groups.end())
        return false;
    const bool takesShare = std::count(terms.groups.begin(), terms.groups.end(), offer.group) > 0;
    terms.group = takesShare ? offer.group : *shared;
    terms.retried = terms.retried || (terms.suite->isTls13() && !takesShare);
    return true;
}

std::string namesOf(const std::vector<Group>& groups)
{
    std::string names;
    for (const Group& group : groups)
        names += (names.empty() ? "" : ", ") + std::string(group.name);
    return names;
}
} // namespace

Suites HandshakeTerms::suites() const
{
    Suites all;
    for (const DiverseSuite& entry : diverseSuites)
        all.push_back(entry.suite);
    return all.empty() ? Suites{suite} : all;
}

const char *nameOf(Content content)
{
    switch (content) {
    case C::HelloRequest: return "HelloRequest";
    case C::HelloVerifyRequest: return "HelloVerifyRequest";
    case C::HeartbeatRequest: return "HeartbeatRequest";
    case C::HeartbeatResponse: return "HeartbeatResponse";
    case C::HelloRetryRequest: return "HelloRetryRequest";
    case C::KeyUpdate: return "KeyUpdate";
    case C::Ack: return "ACK";
    case C::PathChallenge: return "PathChallenge";
    case C::PathResponse: return "PathResponse";
    case C::ClientHello: return "ClientHello";
    case C::ServerHello: return "ServerHello";
    case C::NewSessionTicket: return "NewSessionTicket";
    case C::EncryptedExtensions: return "EncryptedExtensions";
    case C::Certificate: return "Certificate";
    case C::ServerKeyExchange: return "ServerKeyExchange";
    case C::CertificateRequest: return "CertificateRequest";
    case C::ServerHelloDone: return "ServerHelloDone";
    case C::CertificateVerify: return "CertificateVerify";
    case C::ClientKeyExchange: return "ClientKeyExchange";
    case C::Finished: return "Finished";
    case C::ChangeCipherSpec: return "ChangeCipherSpec";
    case C::CloseNotify: return "CloseNotify";
    case C::FatalAlert: return "FatalAlert";
    case C::ApplicationData: return "ApplicationData";
    }
    throw std::logic_error("unnamed TLS content");
}

HandshakeTerms initialTerms(Role role, const TlsSettings& settings, int ticketBytes)
{
    HandshakeTerms terms;
    terms.suite = settings.suite;
    terms.group = settings.group;
    terms.encryptThenMac = settings.encryptThenMac;
    terms.sessionTickets = settings.sessionTickets;
    terms.diverseSuites = settings.diverseSuites;
    terms.k = settings.k;
    terms.groups = settings.furtherGroups;
    terms.groups.insert(terms.groups.begin(), settings.group);
    terms.dialect = settings.dialect;
    terms.rawPublicKeys = settings.rawPublicKeys;
    if (role == Role::Client) {
        terms.client = settings.credential;
        terms.offeredTicketBytes = settings.sessionTickets ? ticketBytes : 0;
    }
    else {
        terms.server = settings.credential;
        terms.mutual = settings.mutualAuthentication;
    }
    return terms;
}

std::string answerOffer(HandshakeTerms& terms, const HandshakeTerms& offer)
{
    if (offer.k != terms.k)
        return "the client wants k = " + std::to_string(offer.k) + " suites and the server " + std::to_string(terms.k);
    if (!chooseSuites(terms, offer.suites()))
        return std::string(terms.k == 1 ? "no shared cipher suite" : "too few shared cipher suites") +
               ": the client offers " + namesOf(offer) + " and the server accepts " + namesOf(terms);
    for (const CipherSuite *suite : terms.suites()) {
        const bool clientNamesGroup = suite->isTls13() || suite->keyExchange == KeyExchange::Ecdhe;
        if (clientNamesGroup && !(terms.diverseSuites.empty() ? chooseGroup(terms, offer)
                                                              : groupFor(suite, offer) == groupFor(suite, terms)))
            return "no shared group: the client offers " + namesOf(offer.groups) + " and the server accepts " +
                   namesOf(terms.groups);
    }
    if (offer.rawPublicKeys != terms.rawPublicKeys)
        return "only one end has raw public keys";
    terms.encryptThenMac = terms.encryptThenMac && offer.encryptThenMac;
    terms.sessionTickets = terms.sessionTickets && offer.sessionTickets;
    terms.resumed = terms.sessionTickets && offer.offeredTicketBytes > 0;
    if (terms.resumed)
        terms.client = offer.client; // from the ticket
    return "";
}

void acceptAnswer(HandshakeTerms& terms, const HandshakeTerms& answer)
{
    const Credential own = terms.client;
    terms = answer;
    terms.client = own;
}

std::vector<Flight> handshakeFlights(const HandshakeTerms& terms)
{
    return terms.suite->isTls13() ? tls13Flights(terms) : tls12Flights(terms);
}

HandshakeTerms termsOfMessage(const HandshakeTerms& terms, const std::vector<Content>& flight, size_t index)
{
    const Content message = flight[index];
    HandshakeTerms told = terms;
    if (message != C::ServerKeyExchange && message != C::ClientKeyExchange)
        return told;
    auto earlier = std::count(flight.begin(), flight.begin() + static_cast<ptrdiff_t>(index), message);
    for (const DiverseSuite& entry : terms.diverseSuites)
        if ((message == C::ClientKeyExchange || isEphemeral(entry.suite)) && earlier-- == 0)
            std::tie(told.suite, told.group, told.server) = std::tie(entry.suite, entry.group, entry.signer);
    return told;
}

} // namespace tunnelsim::protocol
