#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "tunnelsim/protocol/IpVersion.h"

namespace tunnelsim::protocol::dtls {

/// The sizes that one search probes, from the local MTU down (Seggelmann, figure 7.3 and table 7.1).
class PathMtuSearch {
  public:
    static constexpr std::array<int, 11> COMMON_MTUS{65535, 17914, 9000, 4352, 2048, 1500, 1492, 1460, 1372, 576, 68};

    PathMtuSearch(int localMtu, int attempts, IpVersion version)
        : size(localMtu), least(version == IpVersion::V6 ? std::min(localMtu, IPV6_LEAST_MTU) : COMMON_MTUS.back()),
          attempts(attempts)
    {
    }

    int candidate() const { return size; }
    int probes() const { return static_cast<int>(sizeByRequest.size()); }
    void onProbeSent(uint64_t request) { sizeByRequest[request] = size; }

    /// Of any probe of this search, so that a response that comes after the timeout still counts.
    std::optional<int> sizeOf(uint64_t request) const
    {
        const auto probe = sizeByRequest.find(request);
        return probe != sizeByRequest.end() ? std::optional(probe->second) : std::nullopt;
    }

    void onTimeout()
    {
        if (++failures >= attempts)
            tryNext(0);
    }

    /// `mtu` is 0 if the ICMP message has none. Returns false if it cannot be about the probe.
    bool onTooBig(int mtu)
    {
        if (mtu >= size)
            return false;
        tryNext(mtu);
        return true;
    }

  private:
    void tryNext(int reported)
    {
        const auto *smaller = std::find_if(COMMON_MTUS.begin(), COMMON_MTUS.end() - 1, [&](int m) { return m < size; });
        size = reported >= least ? reported : std::max(*smaller, least);
        failures = 0;
    }

    int size;
    int least;
    int attempts;
    int failures = 0;
    std::map<uint64_t, int> sizeByRequest;
};

} // namespace tunnelsim::protocol::dtls
