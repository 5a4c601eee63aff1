#pragma once

#include "tunnelsim/ledger/rules/EModel.h"

#include <optional>
#include <vector>

namespace tunnelsim::voice {

/// A message that has arrived. All times in this file are seconds.
struct Arrival {
    double dueAt;
    double delay;
};

/// How one direction of a call is spoken and played.
struct Stream {
    const Codec *codec = nullptr;
    double packetInterval = 0;
    /// The least that the listener waits beyond the shortest delay, and how often it chooses its wait anew. With an
    /// infinite interval the wait never changes.
    double jitterBuffer = 0;
    double adaptInterval = 5;
};

struct Quality {
    /// The shares of the packets that never came, and that came after their time.
    double lost = 0;
    double late = 0;
    /// No value if nothing was played.
    std::optional<double> mouthToEar{};
    double score = 1;
};

/// Plays the `packets` that were due from `firstDueAt` on. `arrivals` are in the order in which they came, until `end`.
/// No value if the time of none has come by then.
std::optional<Quality> playOut(const Stream& stream, double firstDueAt, size_t packets,
                               const std::vector<Arrival>& arrivals, double end);

} // namespace tunnelsim::voice
