#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/protocol/EcnTunnelling.h"

#include <inet/common/packet/Packet.h>

namespace tunnelsim {

using protocol::Ecn;
using protocol::EcnMode;

/// The field of the header that IP has taken off this packet.
Ecn arrivedEcn(const Packet& packet);
/// Asks IP for this field in the header that it will put on.
void requestEcn(Packet& packet, Ecn ecn);
Ecn requestedEcn(const Packet& packet);

Ecn ecnOf(const ChunkPtr& ipPacket);
ChunkPtr withEcn(const ChunkPtr& ipPacket, Ecn ecn);

/// For a queue, whose packets may have a link's header. INET's EcnMarker knows only IPv4.
bool isMarkable(const Packet& frame);
void markCongestion(Packet& frame);

/// Reads a parameter `ecnMode`, whose word "auto" stands for `usual`.
EcnMode ecnModeParameter(const cPar& parameter, EcnMode usual);
/// The packet as it leaves a tunnel that it crossed under a header with this field. Null if it is to be dropped.
ChunkPtr afterTunnel(const ChunkPtr& ipPacket, EcnMode mode, Ecn outer);

} // namespace tunnelsim
