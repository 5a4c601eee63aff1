#pragma once

#include "tunnelsim/carrier/tcp/rules/SendBuffer.h"

#include <algorithm>
#include <deque>

namespace tunnelsim::protocol {

/// A connection's segments in its host's own interface queue. Linux keeps them few ("TCP small queues"), so that this
/// queue stays short and never drops. It goes by the memory that they take.
class HostQueue {
  public:
    void onSent(int64_t bytes)
    {
        memory += bytes + PACKET_BUFFER_OVERHEAD;
        sizes.push_back(bytes + PACKET_BUFFER_OVERHEAD);
    }

    /// Only the latest `segments` still wait.
    void keepLatest(int segments)
    {
        for (; static_cast<int>(sizes.size()) > segments; sizes.pop_front()) {
            memory -= sizes.front();
            corked = false;
        }
    }

    bool empty() const { return sizes.empty(); }

    /// The limit is a millisecond's worth of the rate, or two segments like the next. A repair may double it.
    bool isFull(int64_t nextBytes, double bytesPerSecond, bool isRepair) const
    {
        // Linux's bound is higher, but so is its queue: this one holds for INET's usual 100 packets at any rate.
        constexpr size_t MOST_SEGMENTS = 64;
        const auto perMillisecond = static_cast<int64_t>(std::min(bytesPerSecond / 1024, 1e9));
        const int64_t limit = std::max(2 * (nextBytes + PACKET_BUFFER_OVERHEAD), perMillisecond);
        return memory >= (isRepair ? 2 * limit : limit) || sizes.size() >= MOST_SEGMENTS;
    }

    /// Linux's autocorking: behind a queue, the short end of a write loses nothing by waiting for more data. It waits
    /// until a segment leaves or an ACK arrives.
    void cork(bool isCorked) { corked = isCorked; }
    bool holdsShortSegment(int64_t bytes) const { return corked && memory >= bytes + PACKET_BUFFER_OVERHEAD; }

  private:
    std::deque<int64_t> sizes;
    int64_t memory = 0;
    bool corked = false;
};

} // namespace tunnelsim::protocol
