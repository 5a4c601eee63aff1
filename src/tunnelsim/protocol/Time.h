#pragma once

#include <chrono>

namespace tunnelsim::protocol {

using Duration = std::chrono::nanoseconds;

/// An instant, counted from the start of the run. The caller owns the clock.
using Time = std::chrono::nanoseconds;

inline double inSeconds(Duration duration)
{
    return std::chrono::duration<double>(duration).count();
}

/// Duration::max() is never.
inline Time later(Time time, Duration delay)
{
    return delay > Time::max() - time ? Time::max() : time + delay;
}

} // namespace tunnelsim::protocol
