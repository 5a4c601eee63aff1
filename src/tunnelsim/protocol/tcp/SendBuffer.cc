#include "tunnelsim/protocol/tcp/SendBuffer.h"

#include <algorithm>

namespace tunnelsim::protocol {

namespace {
// Linux budgets memory, not payload: a segment and its headers in a power-of-two block, plus a descriptor.
int64_t memoryPerSegment(int64_t mss)
{
    constexpr int64_t HEADROOM = 576;
    constexpr int64_t DESCRIPTOR = 256;
    int64_t block = 1024;
    while (block < mss + HEADROOM)
        block *= 2;
    return block + DESCRIPTOR;
}
} // namespace

SendBuffer::SendBuffer(const TcpSettings& settings)
    : nagle(settings.nagle), limit(settings.minSendBuffer), maxLimit(settings.maxSendBuffer)
{
}

void SendBuffer::onSent(Range range, bool isShort)
{
    sentUpTo = range.end;
    if (isShort)
        lastShortEnd = range.end;
}

void SendBuffer::fit(int windowSegments, int64_t mss)
{
    limit = std::clamp(2 * memoryPerSegment(mss) * windowSegments, limit, maxLimit);
}

bool SendBuffer::isWritable() const
{
    // As select() on Linux: a third of the buffer must be free.
    return 3 * (written - acknowledgedUpTo) <= 2 * limit;
}

bool SendBuffer::holdsShortSegment() const
{
    if (closed || nagle == Nagle::Off)
        return false;
    return acknowledgedUpTo < (nagle == Nagle::Minshall ? lastShortEnd : sentUpTo);
}

} // namespace tunnelsim::protocol
