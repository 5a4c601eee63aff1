#pragma once

#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/common/Parameters.h"

#include <inet/common/stlutils.h>
#include <inet/networklayer/common/L3AddressResolver.h>

namespace tunnelsim {

/// IP and TCP headers with all their options, and 8 bytes of data.
constexpr int MIN_MTU = 88;
constexpr int MAX_MTU = 65535;

/// An IP address, or the path of a host that has one, that is part of a parameter's value. The result is in the version
/// of the parameter's module. Addresses exist from INITSTAGE_NETWORK_LAYER on.
L3Address resolveAddress(const cPar& parameter, const std::string& text);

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

/// An address and its subnet.
struct Prefix {
    Ipv4Address address;
    Ipv4Address netmask;

    bool contains(const Ipv4Address& other) const { return Ipv4Address::maskedAddrAreEqual(address, other, netmask); }

    /// The subnet's next address, going round. The last one before the broadcast address is left to a router.
    Ipv4Address hostAfter(const Ipv4Address& previous) const
    {
        const uint32_t hostBits = ~netmask.getInt();
        const uint32_t next = (previous.getInt() & hostBits) + 1;
        return Ipv4Address(address.doAnd(netmask).getInt() | (next + 1 < hostBits ? next : 1));
    }
};

/// From text such as "10.1.1.2/24" that is part of a parameter's value.
Prefix parsePrefix(const cPar& parameter, const std::string& text);

} // namespace tunnelsim
