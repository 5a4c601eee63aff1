#pragma once

#include "tunnelsim/carrier/sctp/SctpContext.h"
#include "tunnelsim/carrier/sctp/inet/InetRetransmissions.h"
#include "tunnelsim/common/Timer.h"

namespace tunnelsim {

/// Tells a PathMonitor what happens on each path, sends the heartbeats that it asks for, and moves data to the paths
/// that it finds working. INET has no quick failover and no fail-back, does not count the timeouts of a sender that has
/// filled the receive window, and with CMT keeps sending on a dead path.
class SctpPaths {
  public:
    SctpPaths(SctpContext& context, InetPaths& paths, InetRetransmissions& retransmissions);

    const protocol::PathMonitor& monitor() const { return pathMonitor; }
    int64_t dataTimeouts() const { return timeouts; }
    /// Points new data and waiting retransmissions at paths that work. Call it before sending.
    void followMonitor();

    /// Returns false for any of INET's timers but a path's retransmission and heartbeat timers.
    bool handleTimer(const cMessage *timer);
    /// INET has processed a SACK.
    void onSack();
    /// A heartbeat or a FORWARD-TSN that was sent on the path has been acknowledged.
    void onAcknowledged(size_t path);
    /// A control chunk that is retransmitted like data has had no answer.
    void onControlTimeout(size_t path);

    /// The peer has a new address, or has one again. Its path carries data once it has answered a heartbeat.
    void add(const L3Address& remote);
    /// The path carries no data until it has answered a heartbeat.
    void reconfirm(size_t path);
    void remove(size_t path);
    void setPrimary(size_t path);

  private:
    void onDataTimeout(size_t path);
    void probe();
    void switchTo(size_t path);
    void showPrimary() const;
    /// Tells the monitor of an event on a path, and logs the path's new state if it has one.
    template <typename Event> void report(size_t path, Event event);

    SctpContext& context;
    InetPaths& paths;
    InetRetransmissions& retransmissions;
    protocol::PathMonitor pathMonitor;
    /// A path that ADD-IP has made the primary and that data has not moved to yet.
    std::optional<size_t> requestedPrimary;
    int64_t timeouts = 0;
    Timer probeTimer{context.lifecycle.module(), "heartbeat", [this] { probe(); }};
};

} // namespace tunnelsim
