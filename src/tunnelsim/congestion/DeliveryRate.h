#pragma once

#include "tunnelsim/protocol/Time.h"

#include <cstdint>
#include <optional>

namespace tunnelsim::protocol {

/// Linux times round trips in microseconds. No path is faster, and BBR would see no rate at all on one that took no
/// time.
constexpr Duration SHORTEST_RTT = std::chrono::microseconds(1);

/// How much arrived while one packet was on its way.
struct RateSample {
    int64_t bytes = 0;
    Duration interval{};
    /// All that the connection had delivered when the packet left. A controller counts round trips by it.
    int64_t deliveredBefore = 0;
    /// The sender had run out of data, so the path may be faster than this sample.
    bool isAppLimited = false;

    double bytesPerSecond() const { return static_cast<double>(bytes) / inSeconds(interval); }
};

/// Measures the rate at which a connection's data arrives, for controllers such as BBR. The transport keeps a Stamp
/// with each packet, and hands it back when that packet has arrived.
class DeliveryRate {
  public:
    struct Stamp {
        Time sentAt{};
        int64_t delivered = 0;
        Time lastDeliveryAt{};
        Time lastDeliveredSentAt{};
        bool isAppLimited = false;
    };

    /// `wasIdle` says that no other packet is outstanding.
    Stamp onSent(Time now, bool wasIdle);
    /// The sender has room in its window and no data for it. Samples say so until later data has arrived.
    void onAppLimited(int64_t inFlightBytes);
    bool isAppLimited() const { return appLimitedUpTo.has_value(); }
    void onDelivered(Time now, int64_t bytes, const Stamp& stamp);
    /// For an acknowledgement that does not say which packet arrived.
    void onDelivered(Time now, int64_t bytes);
    /// Ends an acknowledgement. The sample is that of the latest packet that it reported.
    std::optional<RateSample> takeSample(Duration minRtt);

  private:
    int64_t delivered = 0;
    Time lastDeliveryAt{};
    Time lastDeliveredSentAt{};
    std::optional<int64_t> appLimitedUpTo;
    std::optional<Stamp> latest;
};

} // namespace tunnelsim::protocol
