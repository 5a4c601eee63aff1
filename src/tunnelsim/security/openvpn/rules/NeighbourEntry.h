#pragma once

#include "tunnelsim/protocol/Time.h"

namespace tunnelsim::protocol::openvpn {

/// What Linux knows of the Ethernet address of the host at the other end of a TAP device. It treats ARP and IPv6's
/// neighbour discovery alike, with the states of RFC 4861, section 7.3.2.
class NeighbourEntry {
  public:
    /// Linux draws `reachableTime` between 15 and 45 s.
    explicit NeighbourEntry(Duration reachableTime) : reachableTime(reachableTime) {}

    /// The host has a packet for the neighbour. It must hold that back unless isKnown().
    void onUse(Time now);
    /// The neighbour has asked for this host's address, and so told its own.
    void onRequest();
    void onReply(Time now);
    /// TCP has seen that its segments arrive.
    void confirm(Time now) { confirmedAt = now; }
    /// Returns whether to send a request now. Call it after onUse() and at deadline().
    bool poll(Time now);
    Time deadline() const { return dueAt; }

    bool isKnown() const { return state != State::Unknown && state != State::Incomplete; }
    /// Whether it is still worth holding packets back.
    bool isAsking() const { return state == State::Incomplete; }

  private:
    enum class State { Unknown, Incomplete, Reachable, Stale, Delay, Probe };

    void enter(State next, Time due);

    Duration reachableTime;
    State state = State::Unknown;
    Time dueAt = Time::max();
    Time confirmedAt = Time::min();
    Time usedAt = Time::min();
    int requests = 0;
};

} // namespace tunnelsim::protocol::openvpn
