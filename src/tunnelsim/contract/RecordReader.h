#pragma once

#include "tunnelsim/common/Chunks.h"

namespace tunnelsim {

/// Finds a protocol's own chunks again in what a carrier delivers, which may have cut or joined them anywhere.
template <typename Record> class RecordReader {
  public:
    /// The module and the protocol's name are for the error that a peer with another protocol causes.
    RecordReader(const cModule& module, const char *protocolName) : module(module), protocolName(protocolName) {}

    /// Calls `visit` with each record whose last byte is in the data.
    template <typename Visit> void read(const ChunkPtr& data, const Visit& visit)
    {
        forEachPiece<Record>(data, [&](const Piece<Record>& piece) {
            if (piece.whole == nullptr || piece.offset != arrivedBytes)
                throw cRuntimeError(&module, "Received bytes that are not %s's. Does the peer use %s?", protocolName,
                                    protocolName);
            arrivedBytes += piece.length;
            if (B(arrivedBytes) == piece.whole->getChunkLength()) {
                arrivedBytes = 0;
                visit(*piece.whole);
            }
        });
    }

    bool isMidRecord() const { return arrivedBytes > 0; }

  private:
    const cModule& module;
    const char *protocolName;
    /// How much of the next record has arrived.
    int64_t arrivedBytes = 0;
};

} // namespace tunnelsim
