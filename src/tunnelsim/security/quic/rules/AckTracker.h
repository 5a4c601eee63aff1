#pragma once

#include "tunnelsim/security/quic/rules/QuicPacket.h"

namespace tunnelsim::protocol::quic {

/// The packets of one space that have arrived, and when to say so (RFC 9000, section 13.2).
class AckTracker {
  public:
    explicit AckTracker(bool delaysAcks) : delaysAcks(delaysAcks) {}

    bool isDuplicate(int64_t number) const { return number < forgottenBelow || arrived.rangeAt(number); }
    int64_t largest() const { return largestArrived; }
    void onPacket(Time now, const Packet& packet, Ecn ecn);
    /// The peer has an ACK that reaches up to here, so later ones need not repeat it.
    void forgetUpTo(int64_t number);

    /// An ACK if one is due, or with `isFree` if there is any news.
    std::optional<Ack> take(Time now, bool isFree);
    Time deadline() const { return dueAt; }

  private:
    bool delaysAcks;
    RangeSet arrived;
    int64_t forgottenBelow = 0;
    int64_t largestArrived = -1;
    Time largestArrivedAt{};
    /// The largest in the last ACK.
    int64_t largestReported = -1;
    int unreported = 0;
    Time dueAt = Time::max();
    int64_t capable = 0;
    int64_t marked = 0;
};

} // namespace tunnelsim::protocol::quic
