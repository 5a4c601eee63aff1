#include "tunnelsim/ledger/rules/Playout.h"

#include <algorithm>
#include <cmath>

namespace tunnelsim::voice {

namespace {
enum class Fate { Lost, Late, Played };

/// The time from a packet's sending to its playing.
class PlayoutDelay {
  public:
    explicit PlayoutDelay(const Stream& stream) : stream(stream) {}

    double current() const { return delay; }

    /// Returns whether it has come in time.
    bool onArrival(const Arrival& arrival)
    {
        const double now = arrival.dueAt + arrival.delay;
        if (recent.empty() || now >= adaptedAt + stream.adaptInterval) {
            delay = recent.empty() ? arrival.delay + stream.jitterBuffer : suitedToRecent();
            adaptedAt = now;
            recent.clear();
        }
        recent.push_back(arrival.delay);
        const bool isInTime = arrival.delay <= delay;
        // The listener has filled the gap, and so is behind by its length.
        delay += isInTime || std::isinf(stream.adaptInterval) ? 0 : stream.packetInterval;
        return isInTime;
    }

  private:
    double suitedToRecent()
    {
        std::sort(recent.begin(), recent.end());
        return std::max(recent.front() + stream.jitterBuffer, recent[recent.size() * 95 / 100]);
    }

    const Stream& stream;
    double delay = 0;
    double adaptedAt = 0;
    std::vector<double> recent;
};

double burstRatio(const std::vector<Fate>& fates, double missing)
{
    double bursts = 0;
    for (size_t index = 0; index < fates.size(); index++)
        bursts += fates[index] != Fate::Played && (index == 0 || fates[index - 1] == Fate::Played) ? 1 : 0;
    const double byChance = 1 / (1 - missing / static_cast<double>(fates.size()));
    return bursts > 0 ? std::max(missing / bursts / byChance, 1.0) : 1;
}
} // namespace

std::optional<Quality> playOut(const Stream& stream, double firstDueAt, size_t packets,
                               const std::vector<Arrival>& arrivals, double end)
{
    std::vector<Fate> fates(packets, Fate::Lost);
    PlayoutDelay playout(stream);
    double delaySum = 0;
    double played = 0;
    for (const Arrival& arrival : arrivals) {
        const bool isInTime = playout.onArrival(arrival);
        const double number = std::round((arrival.dueAt - firstDueAt) / stream.packetInterval);
        if (number < 0 || number >= static_cast<double>(packets))
            continue;
        fates[static_cast<size_t>(number)] = isInTime ? Fate::Played : Fate::Late;
        delaySum += isInTime ? playout.current() : 0;
        played += isInTime ? 1 : 0;
    }
    // The last ones may still be on their way.
    while (!fates.empty() && fates.back() == Fate::Lost &&
           firstDueAt + static_cast<double>(fates.size() - 1) * stream.packetInterval + playout.current() > end)
        fates.pop_back();
    if (fates.empty())
        return std::nullopt;

    const auto all = static_cast<double>(fates.size());
    Quality quality;
    quality.lost = static_cast<double>(std::count(fates.begin(), fates.end(), Fate::Lost)) / all;
    quality.late = static_cast<double>(std::count(fates.begin(), fates.end(), Fate::Late)) / all;
    if (played > 0) {
        quality.mouthToEar = stream.packetInterval + stream.codec->lookAheadSeconds + delaySum / played;
        quality.score =
            opinionScore(rating(*stream.codec, *quality.mouthToEar, 1 - played / all, burstRatio(fates, all - played)));
    }
    return quality;
}

} // namespace tunnelsim::voice
