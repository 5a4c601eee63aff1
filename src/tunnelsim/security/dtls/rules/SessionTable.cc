#include "tunnelsim/security/dtls/rules/SessionTable.h"

#include "tunnelsim/security/dtls/rules/Flight.h"
#include "tunnelsim/security/tls/rules/RecordSize.h"

namespace tunnelsim::protocol::dtls {

namespace {

template <typename Key> std::optional<uint64_t> find(const std::map<Key, uint64_t>& sessions, const Key& key)
{
    const auto found = sessions.find(key);
    return found != sessions.end() ? std::optional(found->second) : std::nullopt;
}

Record cookieRequest(const Record& hello, uint64_t cookie, const TlsSettings& server)
{
    const HandshakeTerms& offer = hello.fragment.fields->terms;
    const auto fields = std::make_shared<HandshakeFields>();
    fields->cookie = cookie;
    fields->sender = Role::Server;
    Record reply;
    reply.content = Content::HelloVerifyRequest;
    if (offer.suite != nullptr && offer.suite->isTls13()) {
        reply.content = Content::HelloRetryRequest;
        fields->terms = initialTerms(Role::Server, server, 0);
        if (!answerOffer(fields->terms, offer).empty()) // The session will tell the client.
            fields->terms = offer;
    }
    const int bytes = bodyBytes(reply.content, Role::Server, *fields);
    reply.sequenceNumber = hello.sequenceNumber;
    reply.plaintextBytes = FRAGMENT_HEADER_BYTES + bytes;
    reply.wireBytes = DTLS_HEADER_BYTES + reply.plaintextBytes;
    reply.fragment = {hello.fragment.messageSequence, bytes, 0, bytes, fields, reply.content};
    return reply;
}

} // namespace

SessionTable::Route SessionTable::route(const Record& record, Address source) const
{
    const std::optional<uint64_t> session =
        record.connectionId ? find(byConnectionId, *record.connectionId) : find(byAddress, source);
    const bool isFirstHello = record.content == Content::ClientHello && record.epoch == 0 && !record.connectionId;
    if (isFirstHello && !(session && entries.at(*session).clientRandom == record.fragment.fields->random))
        return admit(record, source, session);
    return {session ? Route::Kind::Session : Route::Kind::Unknown, session.value_or(0), {}, {}};
}

SessionTable::Route SessionTable::admit(const Record& hello, Address source, std::optional<uint64_t> atSource) const
{
    if (hello.fragment.offset > 0) // the cookie is in the first fragment
        return {Route::Kind::Unknown, 0, {}, {}};
    // Without a cookie, a forged hello would end the session at its source.
    const uint64_t cookie = digest({secret, source.packed(), hello.fragment.fields->random});
    if ((demandsCookies || atSource) && hello.fragment.fields->cookie != cookie)
        return {Route::Kind::Cookie, 0, {}, cookieRequest(hello, cookie, server)};
    if (atSource || entries.size() < capacity)
        return {Route::Kind::NewSession, 0, atSource, {}};
    if (halfOpen.empty())
        return {Route::Kind::Full, 0, {}, {}};
    return {Route::Kind::NewSession, 0, *halfOpen.begin(), {}};
}

std::optional<uint64_t> SessionTable::sessionAt(Address peer) const
{
    return find(byAddress, peer);
}

uint64_t SessionTable::add(const Record& hello, Address source, uint32_t connectionId)
{
    const uint64_t session = ++sessionsStarted;
    entries[session] = {source, connectionId, hello.fragment.fields->random};
    byAddress[source] = byConnectionId[connectionId] = session;
    halfOpen.insert(session);
    return session;
}

void SessionTable::confirm(uint64_t session, Address peer)
{
    halfOpen.erase(session);
    releaseAddress(session);
    byAddress[entries.at(session).peer = peer] = session;
}

void SessionTable::remove(uint64_t session)
{
    releaseAddress(session);
    byConnectionId.erase(entries.at(session).connectionId);
    halfOpen.erase(session);
    entries.erase(session);
}

// Another session's peer may have moved there since.
void SessionTable::releaseAddress(uint64_t session)
{
    if (const Address peer = entries.at(session).peer; find(byAddress, peer) == session)
        byAddress.erase(peer);
}

} // namespace tunnelsim::protocol::dtls
