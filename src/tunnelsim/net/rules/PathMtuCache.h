#pragma once

#include "tunnelsim/protocol/Time.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>

namespace tunnelsim::protocol {

/// The MTUs that routers have reported, by destination (RFC 1191, section 6).
class PathMtuCache {
  public:
    explicit PathMtuCache(Duration lifetime = {}) : lifetime(lifetime) {}

    /// A report never raises an MTU. Only forgetting does.
    void onReport(Time now, uint32_t destination, int mtu)
    {
        constexpr int LEAST_MTU = 68;
        if (mtu >= LEAST_MTU && mtu <= mtuTo(now, destination, std::numeric_limits<int>::max()))
            reports[destination] = {mtu, later(now, lifetime)};
    }

    int mtuTo(Time now, uint32_t destination, int interfaceMtu) const
    {
        const auto found = reports.find(destination);
        const bool isKnown = found != reports.end() && now < found->second.expiresAt;
        return isKnown ? std::min(found->second.mtu, interfaceMtu) : interfaceMtu;
    }

  private:
    struct Report {
        int mtu;
        Time expiresAt;
    };

    Duration lifetime;
    std::map<uint32_t, Report> reports;
};

} // namespace tunnelsim::protocol
