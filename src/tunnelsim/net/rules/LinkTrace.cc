#include "tunnelsim/net/rules/LinkTrace.h"

#include <algorithm>
#include <cmath>

namespace tunnelsim::protocol {

Steps::Steps(std::vector<Step> steps, Duration period) : steps(std::move(steps)), period(period) {}

std::vector<Steps::Step>::const_iterator Steps::nextAfter(Duration phase) const
{
    return std::partition_point(steps.begin(), steps.end(), [&](const Step& step) { return step.from <= phase; });
}

double Steps::at(Time time, double before) const
{
    const auto next = nextAfter(time % period);
    return next == steps.begin() ? before : std::prev(next)->value;
}

Time Steps::whenSummed(Time start, double amount, double before) const
{
    for (Time time = start;;) {
        const Duration phase = time % period;
        const auto next = nextAfter(phase);
        const Duration left = (next == steps.end() ? period : next->from) - phase;
        const double rate = at(time, before);
        if (rate > 0 && amount <= rate * inSeconds(left))
            return time + std::chrono::round<Duration>(std::chrono::duration<double>(amount / rate));
        amount -= rate * inSeconds(left);
        time += left;
    }
}

DeliveryOpportunities::DeliveryOpportunities(std::vector<Time> times) : times(std::move(times)) {}

Time DeliveryOpportunities::timeOf(int64_t opportunity) const
{
    const auto count = static_cast<int64_t>(times.size());
    return opportunity / count * times.back() + times[opportunity % count];
}

Time DeliveryOpportunities::take(Time now, int64_t bytes)
{
    if (timeOf(current) < now) {
        // A repetition's last time belongs to it, and not to the next one.
        const int64_t repetition = (now - Duration(1)) / times.back();
        const auto first = std::lower_bound(times.begin(), times.end(), now - repetition * times.back());
        current = repetition * static_cast<int64_t>(times.size()) + (first - times.begin());
        bytesLeft = BYTES;
    }
    for (; bytes > bytesLeft; current++, bytesLeft = BYTES)
        bytes -= bytesLeft;
    bytesLeft -= bytes;
    return timeOf(current);
}

} // namespace tunnelsim::protocol
