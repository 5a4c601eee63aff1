#pragma once

#include "tunnelsim/security/dtls/rules/PathMtuSearch.h"
#include "tunnelsim/security/dtls/rules/RetransmitTimer.h"

#include <utility>

namespace tunnelsim::protocol::dtls {

/// Decides when the one request that may be in flight is sent, and how large it is (RFC 6520, sections 3 and 5).
///
/// A search for the path's MTU begins with a plain request. Only once that is answered does a probe's silence say
/// something about its size.
class HeartbeatSender {
  public:
    struct Request {
        uint64_t number;
        /// The IP packet to pad it to; 0 for the least padding.
        int probedMtu;
    };
    struct Discovery {
        int mtu;
        int probes;
        Duration duration;
    };

    explicit HeartbeatSender(const Settings& settings)
        : settings(settings.heartbeat), ipVersion(settings.ipVersion), timer(settings.timer)
    {
    }

    /// After a handshake. A probe below `plainPacketBytes` cannot be built, and need not be.
    void resume(Time now, int plainPacketBytes);
    /// For a handshake. The request in flight is forgotten.
    void suspend();

    void onSent(Time now) { lastSent = now; }
    void onReceived(Time now) { lastReceived = now; }
    void onResponse(Time now, uint64_t number, int localMtu);
    /// Asks whether the peer is still there, unless that is being asked.
    void check() { wantsCheck = !inFlight; }
    /// The peer is verifying this end's address, so it sent its response to the old one. The request is repeated at
    /// once: after a long back-off, a NAT would have changed the address again.
    void onChallenged() { repeatsAtOnce = inFlight && !search; }
    /// Either end has a new address. What is in flight went the old way.
    void onPathChanged();
    void onTooBig(int mtu, int pathMtu);

    std::optional<Request> poll(Time now);
    Time deadline() const;
    std::optional<Discovery> takeDiscovery() { return std::exchange(discovery, std::nullopt); }
    bool peerIsDead() const { return dead; }
    Time lastHeard() const { return lastReceived; }

  private:
    void interrupt();
    void finishSearch(Time now, int mtu);

    HeartbeatSettings settings;
    IpVersion ipVersion;
    RetransmitTimer timer;
    bool running = false;
    bool wantsCheck = false;
    bool repeatsAtOnce = false;
    bool dead = false;
    Time lastSent{};
    Time lastReceived{};
    uint64_t requests = 0;
    std::optional<Request> inFlight;

    int plainBytes = 0;
    Time searchDue = settings.discoversPathMtu ? Time::zero() : Time::max();
    std::optional<PathMtuSearch> search;
    Time searchStart{};
    std::optional<Discovery> discovery;
};

} // namespace tunnelsim::protocol::dtls
