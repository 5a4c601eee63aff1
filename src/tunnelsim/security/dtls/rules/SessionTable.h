#pragma once

#include "tunnelsim/security/dtls/rules/DtlsRecord.h"

#include <map>
#include <set>

namespace tunnelsim::protocol::dtls {

/// A server's decision on each record: whose it is, or whether it may start a session (RFC 6347, sections 4.2.1 and
/// 4.2.8; Seggelmann, figure 7.8). Sessions are numbered in the order of their start.
class SessionTable {
  public:
    struct Route {
        enum class Kind { Session, NewSession, Cookie, Unknown, Full };

        Kind kind;
        uint64_t session = 0;
        /// For NewSession: the session that must end first.
        std::optional<uint64_t> displaced;
        /// For Cookie: the HelloVerifyRequest, or in version 1.3 the HelloRetryRequest. Nothing is stored for it.
        Record reply;
    };

    /// A retry for a cookie also asks for one of the server's groups, because there can be only one retry.
    SessionTable(size_t capacity, bool demandsCookies, uint64_t secret, TlsSettings server = {})
        : capacity(capacity), demandsCookies(demandsCookies), secret(secret), server(std::move(server))
    {
    }

    Route route(const Record& record, Address source) const;

    std::optional<uint64_t> sessionAt(Address peer) const;
    bool isFree(uint32_t connectionId) const { return byConnectionId.count(connectionId) == 0; }
    /// After NewSession, with the same ClientHello. Returns the session's number.
    uint64_t add(const Record& hello, Address source, uint32_t connectionId);
    /// It is established, and its peer has this address. A newcomer no longer takes its place.
    void confirm(uint64_t session, Address peer);
    void remove(uint64_t session);
    size_t size() const { return entries.size(); }

  private:
    struct Entry {
        Address peer;
        uint32_t connectionId;
        uint64_t clientRandom;
    };

    Route admit(const Record& hello, Address source, std::optional<uint64_t> atSource) const;
    void releaseAddress(uint64_t session);

    size_t capacity;
    bool demandsCookies;
    uint64_t secret;
    TlsSettings server;
    uint64_t sessionsStarted = 0;
    std::map<uint64_t, Entry> entries;
    std::map<Address, uint64_t> byAddress;
    std::map<uint32_t, uint64_t> byConnectionId;
    std::set<uint64_t> halfOpen;
};

} // namespace tunnelsim::protocol::dtls
