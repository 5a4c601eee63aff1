#pragma once

#include "tunnelsim/protocol/Time.h"

#include <algorithm>

namespace tunnelsim::protocol {

/// How many packets more than the bandwidth explains were lately acknowledged in one bunch. BBR adds so many to its
/// window, to keep sending through the silence between two bunches. A tunnel over TCP makes such bunches.
class AckBunching {
  public:
    explicit AckBunching(Time now) : bunchStart(now) {}

    int extraPackets() const { return std::max(largest, largestBefore); }

    void onRoundStart()
    {
        constexpr int ROUNDS_PER_PERIOD = 5;
        if (++rounds % ROUNDS_PER_PERIOD != 0)
            return;
        largestBefore = largest;
        largest = 0;
    }

    void onAck(Time now, int packets, double packetsPerSecond, int window)
    {
        auto explained = static_cast<int64_t>(packetsPerSecond * inSeconds(now - bunchStart));
        if (bunchPackets <= explained) {
            restart(now);
            explained = 0;
        }
        bunchPackets += packets;
        largest = std::max(largest, static_cast<int>(std::min<int64_t>(bunchPackets - explained, window)));
    }

    void restart(Time now)
    {
        bunchStart = now;
        bunchPackets = 0;
    }

  private:
    Time bunchStart;
    int64_t bunchPackets = 0;
    int largest = 0;
    int largestBefore = 0;
    int64_t rounds = 0;
};

} // namespace tunnelsim::protocol
