#pragma once

#include "tunnelsim/protocol/RangeSet.h"

#include <deque>

namespace tunnelsim::protocol {

enum class Arrival {
    InOrder,
    /// Beyond the first hole.
    OutOfOrder,
    /// It is in order, but a hole is left.
    FilledHole,
    FilledLastHole,
    Duplicate,
};

/// The receiver's view of which bytes have arrived, and the SACK blocks that report it (RFC 2018, RFC 2883).
class SackReporter {
  public:
    Arrival onSegment(Range range);

    /// The offset after the bytes that arrived in order.
    int64_t expected() const { return expectedOffset; }
    int64_t bytesBeyondHole() const { return beyondHoleBytes; }
    size_t blockCount() const { return recent.size() + (duplicate ? 1 : 0); }
    /// Up to `limit` blocks: a duplicate first, and only once, then the most recently changed.
    std::vector<Range> takeBlocks(size_t limit);

  private:
    int64_t expectedOffset = 0;
    RangeSet beyondHole;
    int64_t beyondHoleBytes = 0;
    std::deque<Range> recent;
    std::optional<Range> duplicate;
};

} // namespace tunnelsim::protocol
