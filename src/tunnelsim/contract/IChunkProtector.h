#pragma once

#include "tunnelsim/protocol/sctp/ChunkProtection.h"

namespace tunnelsim {

/// A security layer that has SCTP protect its packets for it. An SctpCarrier asks the module above it, after
/// INITSTAGE_LOCAL. The keys follow for each association through ISctpControls.
class IChunkProtector {
  public:
    virtual ~IChunkProtector() = default;

    virtual const protocol::ChunkProtection& chunkProtection() const = 0;
};

} // namespace tunnelsim
