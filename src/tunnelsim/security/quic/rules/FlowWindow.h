#pragma once

#include "tunnelsim/protocol/Time.h"

#include <algorithm>
#include <cstdint>
#include <optional>

namespace tunnelsim::protocol::quic {

/// What a receiver lets its peer send, on one stream or on all (RFC 9000, section 4). As in quic-go, it grants more
/// when a quarter has been read, and doubles a window that is read within four round trips.
class FlowWindow {
  public:
    FlowWindow(int64_t initial, int64_t most) : window(std::min(initial, most)), most(most), granted(window) {}

    int64_t size() const { return window; }
    void growTo(int64_t bytes) { window = std::clamp(bytes, window, most); }

    /// `readBytes` counts from the start. Returns the new limit, if the peer is to be told one.
    std::optional<int64_t> onRead(Time now, int64_t readBytes, Duration roundTrip)
    {
        if (!measuredFrom)
            measuredFrom = now;
        if (granted - readBytes > window * 3 / 4)
            return std::nullopt;
        if (const int64_t read = readBytes - readBefore; read > window / 2) {
            const double share = static_cast<double>(read) / static_cast<double>(window);
            if (inSeconds(now - *measuredFrom) < 4 * share * inSeconds(roundTrip))
                growTo(2 * window);
            measuredFrom = now;
            readBefore = readBytes;
        }
        return granted = readBytes + window;
    }

  private:
    int64_t window;
    int64_t most;
    int64_t granted;
    std::optional<Time> measuredFrom;
    int64_t readBefore = 0;
};

} // namespace tunnelsim::protocol::quic
