#pragma once

#include "tunnelsim/protocol/Time.h"

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

namespace tunnelsim::protocol {

/// How long a NAT keeps each kind of idle mapping. Duration::max() is for ever.
struct NatTimeouts {
    Duration udp{};
    Duration ping{};
    Duration establishedTcp{};
    /// Of a connection that has had no answer yet, or has been closed or reset.
    Duration transitoryTcp{};
};

/// The flags of a TCP segment that tell a NAT how far its connection has come.
struct NatTcpFlags {
    bool syn = false;
    bool fin = false;
    bool reset = false;
};

/// A NAT's mappings, in the terms of RFC 4787: the mapping is endpoint-independent, and the filtering depends on
/// address and port. Only outgoing packets refresh a mapping, except that a TCP connection is idle only when both ends
/// are (RFC 5382, section 5).
class NatTable {
  public:
    enum class Kind { Udp, Tcp, Ping };

    struct Endpoint {
        Kind kind = Kind::Udp;
        uint32_t address = 0;
        /// A ping's identifier at the end that asks, and -1 at the other.
        int port = 0;

        bool operator<(const Endpoint& other) const
        {
            return std::tie(kind, address, port) < std::tie(other.kind, other.address, other.port);
        }
    };

    static constexpr int FIRST_PORT = 49152;
    static constexpr int LAST_PORT = 65535;

    explicit NatTable(const NatTimeouts& timeouts) : timeouts(timeouts) {}

    /// The public port. A new mapping gets the next free one; no value if all are taken.
    std::optional<int> translateOut(Time now, const Endpoint& inside, const Endpoint& remote, NatTcpFlags flags = {});
    /// No value if there is no mapping, or it has not sent to the remote end.
    std::optional<Endpoint> translateIn(Time now, int publicPort, const Endpoint& remote, NatTcpFlags flags = {});

    // These two are for ICMP errors, which neither make nor refresh a mapping (RFC 5508, section 4.3).
    std::optional<int> findPublicPort(Time now, const Endpoint& inside, const Endpoint& remote) const;
    std::optional<Endpoint> findInside(Time now, int publicPort, const Endpoint& remote) const;

    /// Whom a public port was last given to.
    std::optional<Endpoint> insideOf(int publicPort) const;

    void clear();
    int64_t mappingsMade() const { return made; }

  private:
    /// The exchange with one remote end. Only TCP's has a state.
    struct Session {
        Time lastSeen{};
        bool isAnswered = false;
        bool insideHasClosed = false;
        bool remoteHasClosed = false;
        bool isReset = false;
    };

    struct Mapping {
        Endpoint inside;
        std::map<Endpoint, Session> sessions;
        Time lastSent{};
    };

    bool isAlive(Time now, const Mapping& mapping, const Session& session) const;
    bool isInUse(Time now, int port) const;

    NatTimeouts timeouts;
    std::map<int, Mapping> byPort;
    std::map<Endpoint, int> portByInside;
    int lastPort = LAST_PORT;
    int64_t made = 0;
};

} // namespace tunnelsim::protocol
