#pragma once

#include "tunnelsim/protocol/Time.h"

#include <algorithm>
#include <cstdint>
#include <optional>

namespace tunnelsim::protocol {

/// The size of a receive buffer that tunes itself as Linux's does: once per round trip it grows to twice what the
/// application read, and more while that rate rises. It lags behind a round trip that lengthens quickly, which
/// restrains slow start inside a tunnel.
class ReceiveBuffer {
  public:
    ReceiveBuffer(Time now, int64_t initialBytes, int64_t maxBytes, int64_t mss, bool ramps);

    /// From the timestamp that a data segment echoes.
    void onRttSample(Duration sample);
    /// `totalRead` counts from the start of the connection.
    void onRead(Time now, int64_t totalRead);
    /// A segment of data has arrived, and the buffer now holds `heldBytes`. Says whether that raised mostToOffer().
    bool onSegment(int64_t segmentBytes, int64_t heldBytes);
    int64_t size() const { return bytes; }
    /// With a ramp, this follows the size by two segments for each that arrives, and leaves out all that is held.
    int64_t mostToOffer(int64_t heldBytes = 0) const { return ramp ? std::min(*ramp, bytes - heldBytes) : bytes; }

  private:
    int64_t bytes;
    int64_t maxBytes;
    int64_t mss;
    std::optional<int64_t> ramp;
    int64_t mostPerRound;
    std::optional<Duration> rtt;
    Time roundStart;
    int64_t readAtRoundStart = 0;
};

} // namespace tunnelsim::protocol
