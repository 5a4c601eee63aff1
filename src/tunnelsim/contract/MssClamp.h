#pragma once

#include "tunnelsim/common/Chunks.h"

namespace tunnelsim {

/// The same IP packet, except that a TCP SYN offers no longer segments than `mss`, or over IPv6 20 bytes less.
/// TCP's folder defines it, because only the carriers know their packets' formats.
ChunkPtr withMssAtMost(const ChunkPtr& ipPacket, int mss);

} // namespace tunnelsim
