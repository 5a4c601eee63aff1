#include "tunnelsim/protocol/EcnTunnelling.h"

namespace tunnelsim::protocol {

// RFC 6040, section 4.1.
Ecn outerEcn(EcnMode mode, Ecn inner)
{
    if (mode == EcnMode::Off)
        return Ecn::NotEct;
    return mode == EcnMode::Linux && inner == Ecn::Ce ? Ecn::Ect0 : inner;
}

// RFC 6040, section 4.2.
std::optional<Ecn> forwardedEcn(EcnMode mode, Ecn inner, Ecn outer)
{
    if (mode == EcnMode::Off)
        return inner;
    // A sender that knows nothing of marks understands only a loss.
    if (inner == Ecn::NotEct)
        return mode == EcnMode::Rfc6040 && outer == Ecn::Ce ? std::nullopt : std::optional(inner);
    const bool isMoreSevere =
        outer == Ecn::Ce || (mode == EcnMode::Rfc6040 && outer == Ecn::Ect1 && inner == Ecn::Ect0);
    return isMoreSevere ? outer : inner;
}

} // namespace tunnelsim::protocol
