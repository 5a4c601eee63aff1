#pragma once

#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/net/rules/FragmentTable.h"

#include <inet/common/packet/ReassemblyBuffer.h>

namespace tunnelsim {

/// Cuts a host's IPv6 packets and joins those that it gets, within Linux's limits. INET cuts only for an interface's
/// MTU, and gives a fragment the length of the whole packet.
class Ipv6Fragments {
  public:
    Ipv6Fragments(protocol::Duration timeout, int64_t memoryLimit) : table(timeout, memoryLimit, IpVersion::V6) {}

    std::vector<Packet *> cut(std::unique_ptr<Packet> whole, int mtu);

    enum class Outcome { Kept, NoRoom, Whole };
    /// The last fragment to arrive becomes the whole packet.
    Outcome join(Packet& fragment);

  private:
    struct Reassembly {
        ReassemblyBuffer data;
        /// Whether any fragment had an ECN mark (RFC 3168, section 5.3).
        bool isMarked = false;
    };
    using Table = protocol::FragmentTable<Reassembly>;

    Table table;
    uint32_t identification = 0;
};

} // namespace tunnelsim
