#pragma once

#include "tunnelsim/common/Parameters.h"

#include <inet/common/stlutils.h>
#include <inet/networklayer/common/L3AddressResolver.h>

namespace tunnelsim {

/// IP and TCP headers with all their options, and 8 bytes of data.
constexpr int MIN_MTU = 88;
constexpr int MAX_MTU = 65535;

/// An IP address, or the path of a host that has one, that is part of a parameter's value. Addresses exist from
/// INITSTAGE_NETWORK_LAYER on.
inline L3Address resolveAddress(const cPar& parameter, const std::string& text)
{
    L3Address address;
    std::string detail;
    try {
        if (L3AddressResolver().tryResolve(text.c_str(), address) && !address.isUnspecified())
            return address;
    }
    catch (const cRuntimeError& error) {
        detail = std::string(" (") + error.what() + ")";
    }
    refuse(parameter, "\"" + text + "\" must be an IP address or the path of a host that has one" + detail);
}

inline L3Address addressParameter(const cPar& parameter)
{
    return resolveAddress(parameter, parameter.stdstringValue());
}

/// Any number of them, separated by spaces. Each is kept once.
inline std::vector<L3Address> resolveAddresses(const cPar& parameter, const std::string& text)
{
    std::vector<L3Address> addresses;
    for (const std::string& word : cStringTokenizer(text.c_str()).asVector())
        if (const L3Address address = resolveAddress(parameter, word); !contains(addresses, address))
            addresses.push_back(address);
    return addresses;
}

} // namespace tunnelsim
