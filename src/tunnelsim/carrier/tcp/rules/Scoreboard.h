#pragma once

#include "tunnelsim/congestion/DeliveryRate.h"
#include "tunnelsim/protocol/RangeSet.h"
#include "tunnelsim/protocol/Time.h"

#include <deque>
#include <set>

namespace tunnelsim::protocol {

struct SentSegment {
    enum class State { InFlight, Lost, Sacked };

    Range range;
    bool fin = false;
    State state = State::InFlight;
    bool retransmitted = false;
    /// Judged lost, and no copy has arrived since.
    bool missing = false;
    Time sentAt{};
    /// Orders transmissions, also those of the same instant.
    int64_t serial = 0;
    DeliveryRate::Stamp rateStamp{};
};

/// What the sender knows about each unacknowledged segment (RFC 6675, section 3). It records; a LossDetector judges.
/// No operation scans the window, which holds thousands of segments inside a tunnel.
class Scoreboard {
  public:
    void onSent(Time now, Range range, bool fin, const DeliveryRate::Stamp& rateStamp = {});
    void onRetransmitted(Time now, const SentSegment& segment, const DeliveryRate::Stamp& rateStamp = {});

    /// Both append the segments that were not known to have arrived to `delivered`.
    void acknowledge(int64_t offset, std::vector<SentSegment>& delivered);
    void sack(Range block, std::vector<SentSegment>& delivered);

    /// Without SACK a duplicate ACK says that some segment left the network, but not which.
    void countDuplicateAck();
    void forgetDuplicateAcks() { duplicateAcks = 0; }

    void markLost(const SentSegment& segment);
    /// Has the segment sent again without counting it as missing.
    void markForResending(const SentSegment& segment);
    void unmarkAllLost();

    /// The first lost segment, cut or joined with lost neighbours to hold up to `maxBytes`; null if there is none.
    const SentSegment *nextRetransmission(int64_t maxBytes);
    /// The segment in flight whose latest transmission is the oldest; null if there is none.
    const SentSegment *oldestInFlight();
    /// When the latest segment left that is still in flight and is older than the transmission `serial`.
    Time latestInFlightBefore(int64_t serial) const;
    /// The first segment that ends above `offset`; null if there is none.
    const SentSegment *segmentAfter(int64_t offset) const;
    const std::deque<SentSegment>& all() const { return segments; }

    bool empty() const { return segments.empty(); }
    int outstanding() const { return static_cast<int>(segments.size()); }
    int sacked() const { return sackedCount + duplicateAcks; }
    int lost() const { return static_cast<int>(lostEnds.size()); }
    int missing() const { return missingCount; }
    /// Retransmissions in flight that have been judged lost in turn, since the start.
    int64_t lostRetransmissions() const { return lostRetransmissionCount; }
    /// RFC 6675's "pipe", in segments.
    int inFlight() const;

  private:
    struct Transmission {
        int64_t serial;
        int64_t end;
    };

    const SentSegment *ifInFlight(const Transmission& transmission) const;
    size_t indexAfter(int64_t offset) const;
    void setState(SentSegment& segment, SentSegment::State state);
    void setMissing(SentSegment& segment, bool missing);
    void stamp(Time now, SentSegment& segment, const DeliveryRate::Stamp& rateStamp);

    std::deque<SentSegment> segments;
    /// In order of sending. Entries that are out of date are skipped when they reach the front.
    std::deque<Transmission> transmissions;
    std::set<int64_t> lostEnds;
    RangeSet sackedBytes;
    int sackedCount = 0;
    int missingCount = 0;
    int64_t lostRetransmissionCount = 0;
    int duplicateAcks = 0;
    int64_t lastSerial = 0;
};

} // namespace tunnelsim::protocol
