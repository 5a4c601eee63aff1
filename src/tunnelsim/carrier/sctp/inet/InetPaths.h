#pragma once

#include "tunnelsim/carrier/sctp/inet/InetAddresses.h"

#include <inet/transportlayer/sctp/SctpHeader.h>

#include <optional>

namespace inet::sctp {
class SctpPathVariables;
} // namespace inet::sctp

namespace tunnelsim {

/// INET's paths, by the numbers that a PathMonitor gives them. Number 0 is the first primary path.
class InetPaths {
  public:
    /// Numbers the paths of an association that has just been established. Each leaves `reservedBytes` of its MTU
    /// unused.
    InetPaths(TunnelSctpAssociation& association, InetAddresses& addresses, int reservedBytes);

    size_t size() const { return paths.size(); }
    size_t numberOf(const L3Address& remote) const;
    const L3Address& address(size_t path) const;
    /// Gives the path to an address its initial window, and returns its number. A new address gets the next one.
    size_t open(const L3Address& remote);

    /// The path on which INET sends new data without CMT.
    size_t primary() const;
    void setPrimary(size_t path);

    /// The smallest of all paths, less the reserved bytes.
    int64_t mtu() const { return smallestMtu; }
    /// Takes an MTU that ICMP has reported. Returns whether it is lower than the one known.
    bool lowerMtu(int reported);
    /// Tells INET of a lower MTU once no longer chunk is left, because it would never retransmit one.
    void applyMtu();
    simtime_t rto(size_t path) const;
    void backOff(size_t path);
    bool hasOutstandingData(size_t path) const;
    /// Whether the latest SACK acknowledged new data of the path. It says so only once.
    bool takeNewAcknowledgement(size_t path);
    /// Whether a SACK has come for the path more than a round trip after the time.
    bool hasHadRoundTripSince(size_t path, simtime_t time) const;

    std::optional<size_t> pathOfRetransmissionTimer(const cMessage *timer) const;
    bool isHeartbeatTimer(const cMessage *timer) const;

    void sendHeartbeat(size_t path);
    /// Sends a control chunk in a packet of its own, and takes ownership of it.
    void sendChunk(sctp::SctpChunk *chunk, const char *name, const L3Address& destination);

    // These two are for the other parts in this folder.
    sctp::SctpPathVariables *operator[](size_t path) const { return paths[path]; }
    size_t numberOf(const sctp::SctpPathVariables *path) const;

  private:
    void number(sctp::SctpPathVariables *path);

    TunnelSctpAssociation& association;
    InetAddresses& addresses;
    int reservedBytes;
    int64_t smallestMtu = std::numeric_limits<int64_t>::max();
    /// The last TSN that was sent before the MTU fell, until INET knows of that.
    std::optional<uint32_t> lastLongTsn;
    std::vector<sctp::SctpPathVariables *> paths;
};

} // namespace tunnelsim
