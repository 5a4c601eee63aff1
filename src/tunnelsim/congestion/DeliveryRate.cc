#include "tunnelsim/congestion/DeliveryRate.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tunnelsim::protocol {

DeliveryRate::Stamp DeliveryRate::onSent(Time now, bool wasIdle)
{
    // A pause says nothing about the path, so it is part of no interval.
    if (wasIdle)
        lastDeliveryAt = lastDeliveredSentAt = now;
    return {now, delivered, lastDeliveryAt, lastDeliveredSentAt, appLimitedUpTo.has_value()};
}

void DeliveryRate::onAppLimited(int64_t inFlightBytes)
{
    appLimitedUpTo = delivered + inFlightBytes;
}

void DeliveryRate::onDelivered(Time now, int64_t bytes, const Stamp& stamp)
{
    onDelivered(now, bytes);
    if (!latest || std::tie(stamp.sentAt, stamp.delivered) >= std::tie(latest->sentAt, latest->delivered))
        latest = stamp;
}

void DeliveryRate::onDelivered(Time now, int64_t bytes)
{
    delivered += bytes;
    lastDeliveryAt = now;
    if (appLimitedUpTo && delivered > *appLimitedUpTo)
        appLimitedUpTo.reset();
}

std::optional<RateSample> DeliveryRate::takeSample(Duration minRtt)
{
    const std::optional<Stamp> stamp = std::exchange(latest, std::nullopt);
    if (!stamp)
        return std::nullopt;
    lastDeliveredSentAt = stamp->sentAt;
    // Acknowledgements can come in a bunch, but data cannot arrive faster than it was sent.
    const Duration interval =
        std::max({stamp->sentAt - stamp->lastDeliveredSentAt, lastDeliveryAt - stamp->lastDeliveryAt, SHORTEST_RTT});
    // Less than a round trip means that the acknowledgement is for an earlier copy of the packet.
    if (interval < minRtt)
        return std::nullopt;
    return RateSample{delivered - stamp->delivered, interval, stamp->delivered, stamp->isAppLimited};
}

} // namespace tunnelsim::protocol
