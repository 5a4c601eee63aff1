#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/protocol/Ecn.h"

#include <inet/common/packet/Packet.h>

namespace tunnelsim {

using protocol::Ecn;

/// The field of the header that IP has taken off this packet.
Ecn arrivedEcn(const Packet& packet);
/// Asks IP for this field in the header that it will put on.
void requestEcn(Packet& packet, Ecn ecn);

} // namespace tunnelsim
