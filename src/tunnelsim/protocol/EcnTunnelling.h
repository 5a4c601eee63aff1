#pragma once

#include "tunnelsim/protocol/Ecn.h"

#include <optional>

namespace tunnelsim::protocol {

/// How a tunnel that sends one packet for each packet relates their ECN fields.
enum class EcnMode {
    /// The outer packet cannot be marked, and its field is never read.
    Off,
    /// The normal mode of RFC 6040.
    Rfc6040,
    /// Linux's IPsec, which is older than that. It does not copy a mark outwards, and never drops for one.
    Linux,
};

Ecn outerEcn(EcnMode mode, Ecn inner);
/// The field with which the inner packet leaves the tunnel. No value if it is to be dropped.
std::optional<Ecn> forwardedEcn(EcnMode mode, Ecn inner, Ecn outer);

} // namespace tunnelsim::protocol
