#include "tunnelsim/common/IpTwins.h"

#include "tunnelsim/common/Parameters.h"

#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/contract/IRoutingTable.h>

namespace tunnelsim {

namespace {
constexpr uint32_t UNIQUE_LOCAL = 0xfd000000;

IpVersion versionParameter(const cPar& parameter)
{
    if (parameter.intValue() != 4 && parameter.intValue() != 6)
        refuse(parameter, "must be 4 or 6");
#ifndef INET_WITH_IPv6
    if (parameter.intValue() == 6)
        refuse(parameter,
               "this INET lacks IPv6. Run `opp_featuretool enable -f Ipv6` in its folder, and build it again");
#endif
    return static_cast<IpVersion>(parameter.intValue());
}

cValue checkedIpVersion(cComponent *context, cValue argv[], int /*argc*/)
{
    return {static_cast<intval_t>(versionParameter(context->par(argv[0].stringValue())))};
}

cValue hostIpVersion(cComponent *context, cValue /*argv*/[], int /*argc*/)
{
    const cModule *host = findContainingNode(check_and_cast<cModule *>(context));
    return {host != nullptr && host->hasPar("ipVersion") ? host->par("ipVersion").intValue() : 4};
}
} // namespace

Define_NED_Function2(checkedIpVersion, "int checkedIpVersion(string parameter)", "tunnelsim",
                     "The value of this module's parameter. Stops the run unless it is a version of IP that INET has.");
Define_NED_Function2(hostIpVersion, "int hostIpVersion()", "tunnelsim",
                     "The parameter ipVersion of this module's host, or 4 if it has none.");

L3Address inVersion(const Ipv4Address& address, IpVersion version)
{
    if (version == IpVersion::V4)
        return address;
    if (address.isUnspecified() || address == Ipv4Address::LOOPBACK_ADDRESS)
        return address.isUnspecified() ? Ipv6Address() : Ipv6Address::LOOPBACK_ADDRESS;
    const auto byte = [&](int index) { return static_cast<uint32_t>(address.getDByte(index)); };
    return Ipv6Address(UNIQUE_LOCAL | byte(0), byte(1) << 16 | byte(2), 0, byte(3));
}

Ipv4Address ipv4Of(const L3Address& address)
{
    if (versionOf(address) == IpVersion::V4)
        return address.toIpv4();
    const Ipv6Address twin = address.toIpv6();
    if (twin.isLoopback())
        return Ipv4Address::LOOPBACK_ADDRESS;
    const uint32_t *words = twin.words();
    const Ipv4Address candidate(words[0] << 24 | (words[1] & 0xff0000) | (words[1] & 0xff) << 8 | (words[3] & 0xff));
    return inVersion(candidate, IpVersion::V6) == address ? candidate : Ipv4Address();
}

IpVersion ipVersionOf(const cComponent& module)
{
    if (!module.hasPar("ipVersion"))
        return IpVersion::V4;
    const IpVersion version = versionParameter(module.par("ipVersion"));
    if (version == IpVersion::V6 && findIpModule(*getContainingNode(module.getParentModule()), version) == nullptr)
        refuse(module.par("ipVersion"), "needs a host with hasIpv6 = true");
    return version;
}

void requireIpv6(const cModule& node)
{
    if (findIpModule(node, IpVersion::V6) == nullptr)
        throw cRuntimeError(
            "An IPv6 packet is on its way to %s, which has no IPv6. Give both ends the same ipVersion, and "
            "the nodes between them hasIpv6 = true",
            node.getFullPath().c_str());
}

cModule *findIpModule(const cModule& node, IpVersion version)
{
    return node.findModuleByPath(version == IpVersion::V6 ? ".ipv6.ipv6" : ".ipv4.ip");
}

IRoutingTable *findRoutingTable(const cModule& node, IpVersion version)
{
    return dynamic_cast<IRoutingTable *>(
        node.findModuleByPath(version == IpVersion::V6 ? ".ipv6.routingTable" : ".ipv4.routingTable"));
}

} // namespace tunnelsim
