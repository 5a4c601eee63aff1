#include "tunnelsim/ledger/Messages.h"

#include <cmath>

namespace tunnelsim {

std::optional<double> Messages::meanDelay() const
{
    double sum = 0;
    for (const voice::Arrival& arrival : measured)
        sum += arrival.delay;
    return measured.empty() ? std::nullopt : std::optional(sum / static_cast<double>(measured.size()));
}

std::optional<double> Messages::delayQuantile(double share) const
{
    if (measured.empty())
        return std::nullopt;
    std::vector<voice::Arrival> sorted = measured;
    const auto place = sorted.begin() + std::lround(std::ceil(share * static_cast<double>(sorted.size()))) - 1;
    std::nth_element(sorted.begin(), place, sorted.end(),
                     [](auto& one, auto& other) { return one.delay < other.delay; });
    return place->delay;
}

std::optional<double> Messages::jitter() const
{
    double sum = 0;
    for (size_t index = 1; index < measured.size(); index++)
        sum += std::abs(measured[index].delay - measured[index - 1].delay);
    return measured.size() < 2 ? std::nullopt : std::optional(sum / static_cast<double>(measured.size() - 1));
}

std::optional<voice::Quality> Messages::quality(const voice::Stream& stream, simtime_t from) const
{
    const auto skipped =
        static_cast<int64_t>(std::ceil(std::max((from - firstDueAt).dbl(), 0.0) / stream.packetInterval));
    return voice::playOut(stream, firstDueAt.dbl() + static_cast<double>(skipped) * stream.packetInterval,
                          std::max<int64_t>(written - skipped, 0), measured, simTime().dbl());
}

} // namespace tunnelsim
