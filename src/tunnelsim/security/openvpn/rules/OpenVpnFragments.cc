#include "tunnelsim/security/openvpn/rules/OpenVpnFragments.h"

namespace tunnelsim::protocol::openvpn {

bool Fragments::add(const Fragment& fragment, Time now)
{
    constexpr int64_t BUFFERS = 25;
    constexpr Duration LIFETIME = std::chrono::seconds(10);
    if (fragment.count == 1)
        return true;
    // A part from too far back makes OpenVPN forget all others, and go on from there.
    if (fragment.frame <= newest - BUFFERS) {
        partials.clear();
        newest = fragment.frame;
    }
    newest = std::max(newest, fragment.frame);
    partials.erase(partials.begin(), partials.upper_bound(newest - BUFFERS));
    Partial& partial = partials[fragment.frame];
    partial = {now - partial.lastAt < LIFETIME ? partial.parts + 1 : 1, now};
    if (partial.parts < fragment.count)
        return false;
    partials.erase(fragment.frame);
    return true;
}

} // namespace tunnelsim::protocol::openvpn
