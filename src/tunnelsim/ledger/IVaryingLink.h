#pragma once

#include "tunnelsim/common/Inet.h"

namespace tunnelsim {

/// A channel whose parameters do not tell the whole story.
class IVaryingLink {
  public:
    virtual ~IVaryingLink() = default;
    virtual simtime_t delayAt(simtime_t time) const = 0;
    /// Whether it loses every frame just now.
    virtual bool isDown() const = 0;
};

} // namespace tunnelsim
