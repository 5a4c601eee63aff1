#include "tunnelsim/carrier/tcp/inet/IndexedSendQueue.h"

#include "tunnelsim/carrier/tcp/inet/Sequence.h"
#include "tunnelsim/common/PacketContent.h"

#include <algorithm>

namespace tunnelsim {

Register_Class(IndexedSendQueue);

void IndexedSendQueue::init(uint32_t startSeq)
{
    TcpSendQueue::init(startSeq);
    entries.clear();
    beginOffset = sentOffset = 0;
}

void IndexedSendQueue::enqueueAppData(Packet *packet)
{
    push(packet->peekData());
    delete packet;
}

void IndexedSendQueue::push(const ChunkPtr& data)
{
    const int64_t queued = static_cast<uint32_t>(end - begin) + lengthOf(data);
    if (queued > std::numeric_limits<int32_t>::max())
        throw cRuntimeError("The TCP send queue holds at most 2 GiB");
    end += lengthOf(data);
    entries.push_back({beginOffset + queued, data, transitOf(data)});
}

Packet *IndexedSendQueue::createSegmentWithBytes(uint32_t fromSeq, uint32_t numBytes)
{
    int64_t offset = unwrap(fromSeq, begin, beginOffset);
    if (numBytes == 0 || offset < beginOffset || numBytes > getBytesAvailable(fromSeq))
        throw cRuntimeError("The TCP send queue does not hold %u bytes from sequence number %u", numBytes, fromSeq);
    const int64_t segmentEnd = offset + numBytes;
    auto *segment = new Packet("TcpData");
    auto entry = std::partition_point(entries.begin(), entries.end(), [&](const Entry& e) { return e.end <= offset; });
    for (; offset < segmentEnd; offset = (entry++)->end) {
        const int64_t start = entry->end - lengthOf(entry->data);
        appendSlice(*segment, entry->data, offset - start, std::min(entry->end, segmentEnd) - offset);
        if (entry->transit != nullptr && offset < sentOffset)
            entry->transit->resent = true;
        if (entry->transit != nullptr && entry->end > sentOffset)
            entry->transit->firstSentAt = simTime();
    }
    sentOffset = std::max(sentOffset, segmentEnd);
    return segment;
}

void IndexedSendQueue::discardUpTo(uint32_t seqNum)
{
    beginOffset = unwrap(seqNum, begin, beginOffset);
    begin = seqNum;
    while (!entries.empty() && entries.front().end <= beginOffset)
        entries.pop_front();
}

} // namespace tunnelsim
