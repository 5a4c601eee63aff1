#include "tunnelsim/carrier/tcp/rules/SendBuffer.h"

#include "tunnelsim/protocol/PacketMemory.h"

#include <algorithm>

namespace tunnelsim::protocol {

SendBuffer::SendBuffer(const TcpSettings& settings, int64_t packetBufferBytes)
    : nagle(settings.nagle), accounting(settings.sendBufferAccounting), limit(settings.minSendBuffer),
      maxLimit(settings.maxSendBuffer), headroom(settings.segmentHeadroom), packetBufferBytes(packetBufferBytes)
{
}

void SendBuffer::setOptions(const WriterOptions& options)
{
    if (!options.nagle)
        nagle = Nagle::Off;
    writerPolls = options.polls;
}

void SendBuffer::write(int64_t bytes)
{
    offered += bytes;
    updateFullness();
}

void SendBuffer::onAcknowledged(int64_t offset, double unsackedShare)
{
    acknowledgedUpTo = offset;
    while (!burstEnds.empty() && burstEnds.front() <= offset)
        burstEnds.pop_front();
    joinedBursts = static_cast<int64_t>(static_cast<double>(burstEnds.size()) * (1 - unsackedShare));
    updateFullness();
}

void SendBuffer::onSent(Range range, bool isShort, bool endsBurst)
{
    sentUpTo = range.end;
    if (endsBurst)
        burstEnds.push_back(range.end);
    if (isShort)
        lastShortEnd = range.end;
    updateFullness();
}

void SendBuffer::fit(int64_t segments, int64_t mss)
{
    // Linux budgets memory, not payload.
    limit = std::clamp((PACKET_DESCRIPTOR_BYTES + memoryBlockFor(mss + headroom)) * segments, limit, maxLimit);
    updateFullness();
}

void SendBuffer::updateFullness()
{
    if (accounting == BufferAccounting::Payload) {
        written = offered;
        full = written - acknowledgedUpTo >= limit;
        return;
    }
    if (writerPolls)
        written = offered;
    // Linux wakes a writer when a third of the buffer is free.
    if (full || writerPolls) {
        full = 3 * usedMemory() > 2 * limit;
        if (full)
            return;
    }
    if (written < offered) {
        // It starts a packet buffer while any memory is left, and always fills the last one.
        const int64_t memoryPerBuffer = packetBufferBytes + PACKET_BUFFER_OVERHEAD;
        const int64_t begun = (unsent() + packetBufferBytes - 1) / packetBufferBytes;
        const int64_t further = (std::max<int64_t>(limit - usedMemory(), 0) + memoryPerBuffer - 1) / memoryPerBuffer;
        written = std::min(offered, sentUpTo + (begun + further) * packetBufferBytes);
    }
    full = written < offered || usedMemory() >= limit;
}

int64_t SendBuffer::usedMemory() const
{
    const int64_t packetBuffers =
        static_cast<int64_t>(burstEnds.size()) - joinedBursts + (unsent() + packetBufferBytes - 1) / packetBufferBytes;
    return written - acknowledgedUpTo + packetBuffers * PACKET_BUFFER_OVERHEAD;
}

bool SendBuffer::holdsShortSegment() const
{
    if (closed || nagle == Nagle::Off)
        return false;
    return acknowledgedUpTo < (nagle == Nagle::Minshall ? lastShortEnd : sentUpTo);
}

} // namespace tunnelsim::protocol
