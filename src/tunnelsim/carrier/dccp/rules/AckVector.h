#pragma once

#include "tunnelsim/protocol/RangeSet.h"
#include "tunnelsim/protocol/Writer.h"

#include <deque>

namespace tunnelsim::protocol::dccp {

/// The packets that have arrived, until the peer is known to have heard of them (RFC 4340, section 11.4).
class AckVector {
  public:
    void onReceived(int64_t number);
    /// One byte for each run, newest first. It is empty until a packet has arrived.
    wire::Bytes cells() const;
    /// The packet with this number has taken the present cells().
    void onSentIn(int64_t number);
    /// The peer has the packet with this number, and so needs no more reports of what that told it.
    void onAcknowledged(int64_t number);

  private:
    struct Report {
        int64_t sentIn;
        int64_t end;
    };

    RangeSet received;
    /// What is still to be reported.
    std::optional<Range> span;
    std::deque<Report> reports;
};

/// The numbers that a vector reports as received, newest first.
std::vector<Range> receivedIn(const wire::Bytes& cells, int64_t acknowledged);

} // namespace tunnelsim::protocol::dccp
