#include "tunnelsim/common/PacketContent.h"

#include "tunnelsim/common/Handovers.h"

namespace tunnelsim {

namespace {
/// These name the protected members that the functions work on.
struct PacketAccess : Packet {
    using Packet::backIterator;
    using Packet::content;
    using Packet::frontIterator;
    using Packet::totalLength;
};

struct SequenceAccess : SequenceChunk {
    using SequenceChunk::chunks;
};

bool isWhole(const Packet& packet)
{
    return (packet.*&PacketAccess::frontIterator).getPosition() == b(0) &&
           (packet.*&PacketAccess::backIterator).getPosition() == b(0);
}

/// Counts the chunk in, and returns the elements that it has to join. Null if INET has to insert it.
std::deque<ChunkPtr> *elementsToJoin(Packet& packet, const ChunkPtr& chunk)
{
    ChunkPtr& content = packet.*&PacketAccess::content;
    const Chunk::ChunkType type = content->getChunkType();
    if (!Handovers::areInUse() || !isWhole(packet) || type == Chunk::CT_EMPTY || packet.getNumRegionTags() > 0 ||
        content->getNumTags() > 0 || chunk->getNumTags() > 0)
        return nullptr;
    if (type != Chunk::CT_SEQUENCE) {
        if (originOf(content).whole->getChunkType() == Chunk::CT_SEQUENCE)
            return nullptr;
        const auto sequence = makeShared<SequenceChunk>();
        sequence->markImmutable();
        (*sequence.*&SequenceAccess::chunks).push_back(content);
        content = sequence;
    }
    else if (content.use_count() > 1)
        return nullptr;
    constPtrCast<Chunk>(chunk)->markImmutable();
    packet.*& PacketAccess::totalLength += chunk->getChunkLength();
    (packet.*&PacketAccess::frontIterator).setIndex(0);
    (packet.*&PacketAccess::backIterator).setIndex(0);
    return &(static_cast<SequenceChunk&>(const_cast<Chunk&>(*content)).*&SequenceAccess::chunks);
}
} // namespace

const Chunk *frontChunkOf(const Packet& packet)
{
    const Chunk& content = *(packet.*&PacketAccess::content);
    const int index = (packet.*&PacketAccess::frontIterator).getIndex();
    if (!Handovers::areInUse() || content.getChunkType() != Chunk::CT_SEQUENCE || index == -1 ||
        packet.getDataLength() == b(0))
        return nullptr;
    return static_cast<const SequenceChunk&>(content).getChunks()[index].get();
}

ChunkPtr dataOf(const Packet& packet)
{
    return Handovers::areInUse() && isWhole(packet) ? packet.*&PacketAccess::content : packet.peekData();
}

void prependChunk(Packet& packet, const ChunkPtr& chunk)
{
    if (std::deque<ChunkPtr> *elements = elementsToJoin(packet, chunk))
        elements->push_front(chunk);
    else
        packet.insertAtFront(chunk);
}

void appendChunk(Packet& packet, const ChunkPtr& chunk)
{
    if (std::deque<ChunkPtr> *elements = elementsToJoin(packet, chunk))
        elements->push_back(chunk);
    else
        packet.insertAtBack(chunk);
}

void appendSlice(Packet& packet, const ChunkPtr& chunk, int64_t offset, int64_t length)
{
    if (Handovers::areInUse() && chunk->getNumTags() == 0)
        forEachElement(chunk, offset, length, [&](const ChunkPtr& element) { appendChunk(packet, element); });
    else
        packet.insertAtBack(slice(chunk, offset, length));
}

} // namespace tunnelsim
