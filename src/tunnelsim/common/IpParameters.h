#pragma once

#include "tunnelsim/common/Parameters.h"

#include <inet/networklayer/common/L3AddressResolver.h>

namespace tunnelsim {

/// IP and TCP headers with all their options, and 8 bytes of data.
constexpr int MIN_MTU = 88;
constexpr int MAX_MTU = 65535;

/// An IP address, or the path of a host that has one. Addresses exist from INITSTAGE_NETWORK_LAYER on.
inline L3Address addressParameter(const cPar& parameter)
{
    L3Address address;
    std::string detail;
    try {
        if (L3AddressResolver().tryResolve(parameter.stringValue(), address) && !address.isUnspecified())
            return address;
    }
    catch (const cRuntimeError& error) {
        detail = std::string(" (") + error.what() + ")";
    }
    refuse(parameter, "must be an IP address or the path of a host that has one" + detail);
}

} // namespace tunnelsim
