#pragma once

#include "tunnelsim/common/IpTwins.h"

#include <inet/networklayer/contract/ipv4/Ipv4Socket.h>
#include <inet/networklayer/contract/ipv6/Ipv6Socket.h>

namespace tunnelsim {

inline std::unique_ptr<INetworkSocket> makeRawSocket(IpVersion version, cGate *out)
{
    if (version == IpVersion::V6)
        return std::make_unique<Ipv6Socket>(out);
    return std::make_unique<Ipv4Socket>(out);
}

} // namespace tunnelsim
