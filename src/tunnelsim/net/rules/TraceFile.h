#pragma once

#include "tunnelsim/net/rules/LinkTrace.h"

#include <istream>

namespace tunnelsim::protocol {

/// Reads a table with `time_s` and any of `rate_mbps`, `delay_ms` and `loss_pct`, or Mahimahi's list of milliseconds.
/// Throws std::invalid_argument, with the line of the mistake.
LinkTrace readTrace(std::istream& file);

} // namespace tunnelsim::protocol
