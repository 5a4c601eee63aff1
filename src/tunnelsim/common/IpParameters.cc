#include "tunnelsim/common/IpParameters.h"

#include <regex>

namespace tunnelsim {

L3Address resolveAddress(const cPar& parameter, const std::string& text)
{
    L3Address address;
    std::string detail;
    try {
        L3AddressResolver().tryResolve(text.c_str(), address);
    }
    catch (const cRuntimeError& error) {
        detail = std::string(" (") + error.what() + ")";
    }
    if (address.isUnspecified() || (address.getType() != L3Address::IPv4 && address.getType() != L3Address::IPv6))
        refuse(parameter, "\"" + text + "\" must be an IP address or the path of a host that has one" + detail);
    const IpVersion version = ipVersionOf(*check_and_cast<cComponent *>(parameter.getOwner()));
    if (versionOf(address) > version)
        refuse(parameter, "\"" + text +
                              "\" is an IPv6 address, and this module uses IPv4. Set the network's "
                              "outerIpVersion or innerIpVersion, or the host's ipVersion");
    if (ipv4Of(address).isUnspecified())
        refuse(parameter, "\"" + text + "\" must be the twin of an IPv4 address, as fd00:a:1:1::2 is of 10.1.1.2");
    return inVersion(ipv4Of(address), version);
}

Prefix parsePrefix(const cPar& parameter, const std::string& text)
{
    static const std::regex pattern(R"(([0-9.]+)/([12]?[0-9]|3[0-2]))");
    std::smatch match;
    if (!std::regex_match(text, match, pattern) || !Ipv4Address::isWellFormed(match.str(1).c_str()))
        refuse(parameter, "\"" + text + "\" must be an IPv4 address and a prefix length, such as 10.1.1.2/24");
    return {Ipv4Address(match.str(1).c_str()), Ipv4Address::makeNetmask(std::stoi(match.str(2)))};
}

} // namespace tunnelsim
