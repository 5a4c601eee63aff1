#pragma once

#include "tunnelsim/security/quic/rules/QuicPacket.h"

#include <algorithm>

namespace tunnelsim::protocol::quic {

/// Finds the longest datagram that a path carries, by halving the range, as quic-go does (RFC 9000, section 14.3). A
/// probe may be lost by chance, so the upper end comes down only when three sizes at or below it have failed.
class MtuSearch {
  public:
    /// quic-go's buffers hold no more.
    static constexpr int LONGEST = 1452;

    MtuSearch(int known, Time now) : known(known), lastProbeAt(now) {}

    int size() const { return known; }

    /// The size to probe now, if any. Probes are five round trips apart.
    std::optional<int> takeProbe(Time now, Duration roundTrip)
    {
        constexpr int CLOSE_ENOUGH = 21;
        if (isProbing || failed.back() - known <= CLOSE_ENOUGH || now < lastProbeAt + 5 * roundTrip)
            return std::nullopt;
        isProbing = true;
        lastProbeAt = now;
        return (known + (lastHasFailed ? failed.front() : failed.back())) / 2;
    }

    void onArrived(int probed)
    {
        isProbing = lastHasFailed = false;
        known = probed;
        failed.erase(failed.begin(), std::upper_bound(failed.begin(), failed.end() - 1, probed));
    }

    void onLost(int probed)
    {
        isProbing = false;
        lastHasFailed = true;
        failed.insert(std::upper_bound(failed.begin(), failed.end(), probed), probed);
        failed.resize(std::min<size_t>(failed.size(), 3));
    }

  private:
    int known;
    /// In rising order.
    std::vector<int> failed{LONGEST};
    Time lastProbeAt;
    bool isProbing = false;
    bool lastHasFailed = false;
};

} // namespace tunnelsim::protocol::quic
