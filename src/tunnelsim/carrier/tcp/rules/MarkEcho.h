#pragma once

#include "tunnelsim/carrier/tcp/rules/AckPolicy.h"
#include "tunnelsim/protocol/Ecn.h"

namespace tunnelsim::protocol {

/// The receiver's half of ECN (RFC 3168, section 6.1.3): after a mark, every segment has the flag ECE until the sender
/// announces that it has reduced its window.
class MarkEcho {
  public:
    /// New data has arrived. Call this before `acks` hears of it.
    void onData(Ecn field, bool announcesReduction, AckPolicy& acks)
    {
        // The sender's window may be down to one segment now, so Linux delays no ACK around a reduction. A segment
        // without ECT among others that have it is a retransmission.
        if (announcesReduction) {
            echoing = false;
            acks.hurry(1);
        }
        if (field == Ecn::Ce ? !echoing : field == Ecn::NotEct && hasSeenEct)
            acks.hurry(2);
        echoing = echoing || field == Ecn::Ce;
        hasSeenEct = hasSeenEct || field != Ecn::NotEct;
    }

    bool isEchoing() const { return echoing; }

  private:
    bool echoing = false;
    bool hasSeenEct = false;
};

} // namespace tunnelsim::protocol
