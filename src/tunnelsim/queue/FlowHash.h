#pragma once

#include "tunnelsim/common/Inet.h"

#include <inet/common/packet/Packet.h>

namespace tunnelsim {

/// The same for all packets of a flow, as far as a queue can tell: by the outermost addresses, protocol and ports.
/// Packets that are no IPv4 all get 0.
uint64_t flowHashOf(const Packet& packet, uint64_t salt);

} // namespace tunnelsim
