#include "tunnelsim/queue/rules/CoDel.h"

#include <cmath>

namespace tunnelsim::protocol {

bool CoDel::signalsWith(Time now, Duration waited, bool hasBacklog)
{
    if (!hasLongBeenAbove(now, waited, hasBacklog)) {
        isSignalling = false;
        return false;
    }
    if (isSignalling) {
        if (now < nextSignalAt)
            return false;
        count++;
        nextSignalAt += spacing();
        return true;
    }
    // The rate that ended a recent episode is a good guess for this one (RFC 8289, section 5.5).
    constexpr int RECENT_INTERVALS = 16;
    const int64_t lastEpisode = count - countAtStart;
    count = lastEpisode > 1 && now - nextSignalAt < RECENT_INTERVALS * settings.interval ? lastEpisode : 1;
    countAtStart = count;
    nextSignalAt = now + spacing();
    isSignalling = true;
    return true;
}

void CoDel::onEmpty()
{
    aboveSince.reset();
    isSignalling = false;
}

bool CoDel::hasLongBeenAbove(Time now, Duration waited, bool hasBacklog)
{
    if (waited < settings.target || !hasBacklog)
        aboveSince.reset();
    else if (!aboveSince)
        aboveSince = now;
    return aboveSince && now - *aboveSince >= settings.interval;
}

Duration CoDel::spacing() const
{
    return std::chrono::ceil<Duration>(settings.interval / std::sqrt(static_cast<double>(count)));
}

} // namespace tunnelsim::protocol
