#include "tunnelsim/carrier/tcp/rules/ReceiveBuffer.h"

#include <algorithm>

namespace tunnelsim::protocol {

ReceiveBuffer::ReceiveBuffer(Time now, int64_t initialBytes, int64_t maxBytes, int64_t mss, bool ramps)
    : bytes(std::min(initialBytes, maxBytes)), maxBytes(maxBytes), mss(mss), mostPerRound(std::min(bytes, 10 * mss)),
      roundStart(now)
{
    constexpr int64_t UNSCALED_WINDOW = 65535;
    if (ramps)
        ramp = bytes > UNSCALED_WINDOW ? std::max(UNSCALED_WINDOW / mss, int64_t{1}) * mss : bytes;
}

bool ReceiveBuffer::onSegment(int64_t segmentBytes, int64_t heldBytes)
{
    // Tiny segments take far more memory than they hold data.
    constexpr int64_t SMALLEST_SEGMENT = 128;
    if (!ramp || segmentBytes < SMALLEST_SEGMENT || *ramp >= bytes - heldBytes)
        return false;
    ramp = std::min(*ramp + 2 * mss, bytes - heldBytes);
    return true;
}

void ReceiveBuffer::onRttSample(Duration sample)
{
    sample = std::max<Duration>(sample, std::chrono::milliseconds(1)); // the timestamp's resolution
    // A sender that paused makes a sample too long, but nothing makes one too short.
    rtt = !rtt || sample < *rtt ? sample : *rtt + (sample - *rtt) / 8;
}

void ReceiveBuffer::onRead(Time now, int64_t totalRead)
{
    if (!rtt || now - roundStart < *rtt)
        return;
    const int64_t read = std::min(totalRead - readAtRoundStart, maxBytes);
    if (read > mostPerRound) {
        const int64_t steady = 2 * read + 16 * mss;
        const int64_t growth = steady * (read - mostPerRound) / mostPerRound;
        bytes = std::clamp(steady + 2 * growth, bytes, maxBytes);
        mostPerRound = read;
    }
    roundStart = now;
    readAtRoundStart = totalRead;
}

} // namespace tunnelsim::protocol
