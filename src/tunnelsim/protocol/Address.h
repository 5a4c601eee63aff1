#pragma once

#include <cstdint>

namespace tunnelsim::protocol {

constexpr int IP_AND_UDP_BYTES = 20 + 8;

/// Where a datagram comes from or goes to.
struct Address {
    uint32_t ip = 0;
    uint16_t port = 0;

    uint64_t packed() const { return uint64_t{ip} << 16 | port; }
    bool operator==(const Address& other) const { return packed() == other.packed(); }
    bool operator!=(const Address& other) const { return packed() != other.packed(); }
    bool operator<(const Address& other) const { return packed() < other.packed(); }
};

} // namespace tunnelsim::protocol
