#pragma once

#include "tunnelsim/security/quic/rules/SendControl.h"

#include <array>
#include <deque>

namespace tunnelsim::protocol::quic {

/// Finds out which packets have arrived and which are lost, and when to probe (RFC 9002, section 6).
class Recovery {
  public:
    /// It hears what has become of each packet.
    class IListener {
      public:
        virtual ~IListener() = default;

        virtual void onArrived(Space space, const SentPacket& packet) = 0;
        virtual void onLost(Space space, SentPacket packet) = 0;
    };

    /// What the handshake's progress means for the timer.
    struct Stage {
        bool isConfirmed = false;
        /// A client probes even with nothing in flight, since a server at its amplification limit cannot. So does an
        /// end whose handshake waits for a window that is full of data which the peer cannot read yet.
        std::optional<Space> probesAnyway;
    };

    Recovery(IListener& listener, SendControl control) : control(std::move(control)), listener(listener) {}

    int64_t nextNumber(Space space) const
    {
        return spaces[space].first + static_cast<int64_t>(spaces[space].sent.size());
    }
    /// `isOnPath` is false for a packet that tests another path, and so counts for nothing.
    void onSent(Time now, Space space, SentPacket packet, int wireBytes, bool isOnPath);
    /// Returns whether it reports a new mark.
    bool onAck(Time now, Space space, const Ack& ack);

    Time deadline(const Stage& stage) const;
    /// Call it at the deadline. Returns the space to probe, if it was the probe's timer that expired.
    std::optional<Space> onTimeout(Time now, const Stage& stage);
    /// For a probe to carry its frames. Returns false if no packet is in flight.
    bool giveUpOldest(Space space);

    /// Its keys are gone.
    void discard(Space space);
    /// All in flight counts as lost, but not as congestion.
    void changePath(SendControl newControl);

    SendControl control;

  private:
    struct History {
        /// From the oldest that is not settled on, without gaps in the numbers.
        std::deque<SentPacket> sent;
        int64_t first = 0;
        /// Those in flight, except probes of the MTU, for which no timer runs.
        int awaited = 0;
        Time lastAwaitedAt{};
        int64_t largestAcknowledged = -1;
        Time lossTime = Time::max();
        int64_t marks = 0;

        SentPacket settle(SentPacket& packet);
        void trim();
    };

    void detectLosses(Time now, Space space);
    std::pair<Time, Space> probeTime(const Stage& stage) const;
    Space spaceWithEarliestLoss() const;

    IListener& listener;
    std::array<History, 3> spaces;
    int backOffs = 0;
    Time lastActiveAt{};
    /// When the oldest packet left that has been in flight since the last ACK.
    std::optional<Time> unansweredSince;
};

} // namespace tunnelsim::protocol::quic
