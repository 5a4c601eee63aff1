#pragma once

#include "tunnelsim/common/Inet.h"

namespace tunnelsim {

/// A channel whose parameter `delay` does not tell how soon a frame can arrive.
class IVaryingDelay {
  public:
    virtual ~IVaryingDelay() = default;
    virtual simtime_t leastDelay() const = 0;
};

} // namespace tunnelsim
