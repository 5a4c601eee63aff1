#pragma once

#include "tunnelsim/common/Inet.h"

namespace tunnelsim {

inline uint64_t randomBits(const cComponent& module)
{
    const uint64_t high = module.getRNG(0)->intRand();
    return high << 32 | module.getRNG(0)->intRand();
}

} // namespace tunnelsim
