#pragma once

#include "tunnelsim/protocol/IpVersion.h"

#include <cstdint>

namespace tunnelsim::protocol {

/// Where a datagram comes from or goes to.
struct Address {
    /// An IPv6 address is known by its IPv4 twin.
    uint32_t ip = 0;
    uint16_t port = 0;
    IpVersion version = IpVersion::V4;

    uint64_t packed() const { return uint64_t{ip} << 16 | port; }
    bool operator==(const Address& other) const { return packed() == other.packed(); }
    bool operator!=(const Address& other) const { return packed() != other.packed(); }
    bool operator<(const Address& other) const { return packed() < other.packed(); }
};

} // namespace tunnelsim::protocol
