#pragma once

#include "tunnelsim/protocol/Time.h"

#include <cstdint>
#include <optional>

namespace tunnelsim::protocol {

/// Takes two spells of heavy loss at the same delivery rate for a policer. Linux's BBR then keeps to that rate for a
/// while. A full TUN queue can look the same. Amounts are packets.
class PolicerDetector {
  public:
    struct Observation {
        Time now{};
        /// Both count from the start of the connection.
        int64_t delivered = 0;
        int64_t lost = 0;
        bool showsLoss = false;
        bool startsRound = false;
        bool isAppLimited = false;
    };

    /// Packets per second, while a policer is assumed.
    std::optional<double> policedRate() const { return isPoliced ? lastRate : std::nullopt; }

    /// Call it only while no policer is assumed.
    void observe(const Observation& seen, int64_t packetBytes);
    /// Counts a round at the policed rate, and says whether it was the last.
    bool endsWithThisRound();
    void forget() { *this = {}; }

  private:
    std::optional<Observation> spellStart;
    int rounds = 0;
    std::optional<double> lastRate;
    bool isPoliced = false;
};

} // namespace tunnelsim::protocol
