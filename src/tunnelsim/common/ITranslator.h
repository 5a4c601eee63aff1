#pragma once

#include "tunnelsim/common/Inet.h"

#include <inet/networklayer/common/L3Address.h>

#include <optional>

namespace tunnelsim {

/// A NAT.
class ITranslator {
  public:
    virtual ~ITranslator() = default;
    /// The address and port that a public pair stands for, if it is one of this NAT's.
    virtual std::optional<std::pair<L3Address, int>> insideOf(const L3Address& address, int port) const = 0;
};

} // namespace tunnelsim
