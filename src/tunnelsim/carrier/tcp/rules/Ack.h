#pragma once

#include "tunnelsim/protocol/RangeSet.h"
#include "tunnelsim/protocol/Time.h"

namespace tunnelsim::protocol {

/// The resolution of the timestamp option.
using TimestampTick = std::chrono::milliseconds;

/// What an incoming segment tells the sender. Offsets count from the first data byte and do not wrap.
struct Ack {
    int64_t offset = 0;
    int64_t window = 0;
    std::vector<Range> sackBlocks;
    std::optional<TimestampTick> echoedTimestamp;
    bool carriesData = false;
    /// The flag ECE, on a connection that uses ECN.
    bool echoesMark = false;

    /// Whether the first block reports bytes that arrived twice (RFC 2883).
    bool hasDuplicateSack() const
    {
        return !sackBlocks.empty() &&
               (sackBlocks[0].start < offset || (sackBlocks.size() > 1 && sackBlocks[1].contains(sackBlocks[0])));
    }
};

} // namespace tunnelsim::protocol
