#pragma once

#include "tunnelsim/common/Inet.h"

#include <inet/common/packet/chunk/SequenceChunk.h>
#include <inet/common/packet/chunk/SliceChunk.h>

namespace tunnelsim {

using ChunkPtr = Ptr<const Chunk>;

inline int64_t lengthOf(const ChunkPtr& chunk)
{
    return chunk->getChunkLength().get() / 8;
}

inline ChunkPtr slice(const ChunkPtr& chunk, int64_t offset, int64_t length)
{
    if (offset == 0 && length == lengthOf(chunk))
        return chunk;
    if (chunk->getChunkType() == Chunk::CT_FIELDS && length > 0) { // as a peek, without its checks
        const auto part = makeShared<SliceChunk>(constPtrCast<Chunk>(chunk), B(offset), B(length));
        part->markImmutable();
        return part;
    }
    return chunk->peek(Chunk::ForwardIterator(B(offset)), B(length));
}

/// Calls `visit` with each element of a sequence that lies in the range, cut to it. Unlike a peek, it builds no new
/// sequence.
template <typename Visit> void forEachElement(const ChunkPtr& chunk, int64_t offset, int64_t length, const Visit& visit)
{
    if (chunk->getChunkType() == Chunk::CT_SLICE) {
        const auto *part = static_cast<const SliceChunk *>(chunk.get());
        if (part->getChunk()->getChunkType() == Chunk::CT_SEQUENCE) {
            forEachElement(part->getChunk(), part->getOffset().get() / 8 + offset, length, visit);
            return;
        }
    }
    if (chunk->getChunkType() != Chunk::CT_SEQUENCE) {
        visit(slice(chunk, offset, length));
        return;
    }
    for (const ChunkPtr& element : static_cast<const SequenceChunk *>(chunk.get())->getChunks()) {
        const int64_t size = lengthOf(element);
        const int64_t taken = std::min(size - offset, length);
        if (taken > 0) {
            visit(slice(element, offset, taken));
            length -= taken;
        }
        offset = std::max<int64_t>(offset - size, 0);
    }
}

struct Origin {
    const Chunk *whole;
    int64_t offset;
};

/// The chunk that a slice was cut from, and where. Any other chunk is its own origin.
inline Origin originOf(const ChunkPtr& chunk)
{
    Origin origin{chunk.get(), 0};
    while (origin.whole->getChunkType() == Chunk::CT_SLICE) {
        const auto *part = static_cast<const SliceChunk *>(origin.whole);
        origin = {part->getChunk().get(), origin.offset + part->getOffset().get() / 8};
    }
    return origin;
}

/// A run of bytes from a chunk that a byte stream may have cut anywhere.
template <typename T> struct Piece {
    /// Null if the bytes belong to another type of chunk.
    const T *whole = nullptr;
    int64_t offset = 0;
    int64_t length = 0;
};

template <typename T, typename Visit> void forEachPiece(const ChunkPtr& data, const Visit& visit)
{
    forEachElement(data, 0, lengthOf(data), [&](const ChunkPtr& element) {
        const auto [whole, offset] = originOf(element);
        visit(
            Piece<T>{typeid(*whole) == typeid(T) ? static_cast<const T *>(whole) : nullptr, offset, lengthOf(element)});
    });
}

/// The one chunk that a datagram consists of, though IP's reassembly may have left it in slices. Null if it is no T.
template <typename T> const T *wholeChunk(const ChunkPtr& data)
{
    const T *found = nullptr;
    forEachPiece<T>(data, [&](const Piece<T>& piece) { found = piece.whole; });
    return found != nullptr && found->getChunkLength() == data->getChunkLength() ? found : nullptr;
}

} // namespace tunnelsim
