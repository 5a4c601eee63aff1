#pragma once

#include "tunnelsim/common/Chunks.h"

namespace tunnelsim {

/// What one packet holds, in any depth of tunnels, and how much of that lies under no cipher.
struct SctpSighting {
    struct Tally {
        int64_t all = 0;
        int64_t readable = 0;

        void add(int64_t amount, bool isHidden)
        {
            all += amount;
            readable += isHidden ? 0 : amount;
        }
    };

    /// A record that has been cut counts with its last byte, and a fragment of an IP packet does not count.
    static SctpSighting of(const ChunkPtr& packet);

    /// What applications have written.
    Tally payloadBytes;
    Tally dataHeaders;
    Tally controlChunks;
};

} // namespace tunnelsim
