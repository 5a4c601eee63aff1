#pragma once

#include "tunnelsim/common/Inet.h"

namespace tunnelsim {

/// A channel whose parameter `delay` does not tell what its delay was at an earlier time.
class IVaryingDelay {
  public:
    virtual ~IVaryingDelay() = default;
    virtual simtime_t delayAt(simtime_t time) const = 0;
};

} // namespace tunnelsim
