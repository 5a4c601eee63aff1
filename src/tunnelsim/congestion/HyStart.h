#pragma once

#include "tunnelsim/congestion/CongestionController.h"

namespace tunnelsim::protocol {

/// Tells before the first loss that slow start has filled the path (Ha and Rhee, "Taming the elephants: new TCP slow
/// start"), with Linux's thresholds. Either a round's ACKs come in one train that lasts half a round trip, or even
/// the round's fastest ACK has waited in a queue.
class HyStart {
  public:
    HyStart(Time now, int64_t sentUpTo) { startRound(now, sentUpTo); }

    /// Call it for each round trip that slow start measures. It says true once at most.
    bool findsPathFull(const SenderState& sender, int windowPackets, Duration rtt, Duration minRtt);

  private:
    void startRound(Time now, int64_t sentUpTo);
    bool trainIsLong(Time now, Duration minRtt);
    bool delayHasRisen(Duration rtt, Duration minRtt);

    int64_t roundEnd = 0;
    Time roundStart{};
    Time trainEnd{};
    Duration roundMinRtt{};
    int samples = 0;
    bool hasFound = false;
};

} // namespace tunnelsim::protocol
