#pragma once

#include "tunnelsim/contract/IkeSockets.h"
#include "tunnelsim/security/ipsec/IkeSession.h"

#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

namespace tunnelsim {

/// The IKE SAs between the module Ipsec and its peer: one for each pair of addresses, or with address lists one for
/// all (RFC 3554, section 2). Either end may start one.
class PeerSessions {
  public:
    /// This end's address, and the peer's.
    using Pair = std::pair<Ipv4Address, Ipv4Address>;

    class Session : private IkeSession::IOwner {
      public:
        Session(PeerSessions& all, protocol::Role role, uint64_t number, const Pair& pair);

        /// Where ESP in UDP goes that is meant for this address of the peer.
        UdpPeer destinationFor(const Ipv4Address& peer) const;
        /// A packet with valid keys shows where a peer behind a NAT is now.
        void follow(const UdpPeer& source);

        IkeSession ike;

      private:
        friend class PeerSessions;

        void transmit(const ChunkPtr& datagram) override;
        void onEstablished() override;
        void onUnanswered() override;
        void onEnded(const std::string& failure) override;

        PeerSessions& all;
        Pair pair;
        /// The path of IKE's own messages.
        Ipv4Address own;
        UdpPeer remote;
        L3Address lastAsked;
        bool isUp = false;
        bool hasEnded = false;
    };

    PeerSessions(IkeDaemon ikeDaemon, std::vector<Ipv4Address> peerAddresses, int furtherSelectors,
                 IIpv4RoutingTable& routes);

    void bind() { sockets.bind(daemon.module->gate("socketOut")); }
    /// Forgets all SAs, as a host does that goes down.
    void clear();
    /// Starts an SA for each pair that has none. The module is ready when all of them are up.
    void initiateAll();

    /// Null if the pair has no SA yet, and then one is started.
    Session *sessionFor(const Pair& pair);
    /// Null if it is unknown.
    Session *numbered(uint64_t number);
    void receive(const IkePacket& packet, const Ipv4Address& own, const UdpPeer& source);

    IkeSockets sockets;

  private:
    Ipv4Address sourceTowards(const Ipv4Address& peer) const;
    std::set<Ipv4Address> ownAddresses() const;
    Session *accept(const IkePacket& packet, const Ipv4Address& own, const Ipv4Address& source);
    Session& add(protocol::Role role, uint64_t number, const Pair& pair);
    bool covers(const Session& session, const Pair& pair) const { return hasLists || session.pair == pair; }
    Session *newestUp(const Pair& pair) const;
    void startAwaited();
    void onChange();

    IkeDaemon daemon;
    std::vector<Ipv4Address> peers;
    IIpv4RoutingTable& routes;
    bool hasLists;
    /// The oldest first.
    std::vector<std::unique_ptr<Session>> sessions;
    /// What initiateAll() has asked for, until it is up.
    std::vector<Pair> awaited;
    /// Whoever waits for the module to be ready sends no packet that would start a handshake.
    Timer retryTimer{*daemon.module, "retry", [this] { startAwaited(); }};
    uint32_t started = 0;
};

} // namespace tunnelsim
