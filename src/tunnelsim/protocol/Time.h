#pragma once

#include <chrono>

namespace tunnelsim::protocol {

using Duration = std::chrono::nanoseconds;

/// An instant, counted from the start of the run. The caller owns the clock.
using Time = std::chrono::nanoseconds;

} // namespace tunnelsim::protocol
