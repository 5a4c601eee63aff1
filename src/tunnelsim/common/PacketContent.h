#pragma once

// What every packet goes through at every layer. INET's own ways to do it allow for any chunk, which they may have to
// merge, convert or check, and go through the whole packet several times. They remain for the events without
// handovers, and for chunks with tags.

#include "tunnelsim/common/Chunks.h"

#include <inet/common/packet/Packet.h>

namespace tunnelsim {

/// The first chunk of a packet's data, if that is a whole one in a sequence. After null, the caller has to peek.
const Chunk *frontChunkOf(const Packet& packet);

/// The same, if it is a T.
template <typename T> const T *frontChunkOf(const Packet& packet)
{
    const Chunk *front = frontChunkOf(packet);
    return front != nullptr && typeid(*front) == typeid(T) ? static_cast<const T *>(front) : nullptr;
}

/// As peekData().
ChunkPtr dataOf(const Packet& packet);
/// As insertAtFront() and insertAtBack(), for chunks that are no sequences and need not merge with their neighbours.
void prependChunk(Packet& packet, const ChunkPtr& chunk);
void appendChunk(Packet& packet, const ChunkPtr& chunk);
/// The same for some bytes of any chunk.
void appendSlice(Packet& packet, const ChunkPtr& chunk, int64_t offset, int64_t length);

/// The tag if it is a T, without the comparison of the types' names that makes findTag() slow. It may miss a tag that
/// another library than T's own has made.
template <typename T> const T *tagAs(const TagBase& tag)
{
    return &typeid(tag) == &typeid(T) ? static_cast<const T *>(&tag) : nullptr;
}

} // namespace tunnelsim
