#include "tunnelsim/ledger/Detours.h"

#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/ledger/Applications.h"

#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/contract/IInterfaceTable.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

#include <regex>

namespace tunnelsim {

namespace {

/// Null where the route ends on a LAN.
cModule *nextNodeOn(const Ipv4Route& route)
{
    if (!route.getGateway().isUnspecified())
        return L3AddressResolver().findHostWithAddress(route.getGateway());
    return nodeAcross(*route.getInterface());
}

bool entersTunnel(cModule *node, const Ipv4Address& destination)
{
    constexpr int MOST_HOPS = 32;
    for (int hop = 0; hop < MOST_HOPS && node != nullptr; hop++) {
        const IIpv4RoutingTable *table = L3AddressResolver().findIpv4RoutingTableOf(node);
        const bool goesOn = table != nullptr && !table->isLocalAddress(destination);
        const Ipv4Route *route = goesOn ? table->findBestMatchingRoute(destination) : nullptr;
        if (route == nullptr)
            return false;
        if (route->getInterface()->isName("tun"))
            return true;
        node = nextNodeOn(*route);
    }
    return false;
}

/// Empty if no tunnel leads there. The last interface is that of the innermost one.
std::string addressThroughTunnel(cModule& source, cModule& host, IpVersion version)
{
    const IInterfaceTable *interfaces = L3AddressResolver().interfaceTableOf(&host);
    for (int index = interfaces->getNumInterfaces() - 1; index >= 0; index--)
        if (const Ipv4Address address = interfaces->getInterface(index)->getIpv4Address();
            !address.isUnspecified() && entersTunnel(&source, address))
            return inVersion(address, version).str();
    return "";
}

bool hasForwarder(const Ledger& ledger, const cModule& node, const cModule& application)
{
    bool found = false;
    for (const TunnelEnd& end : ledger.tunnelEnds) {
        if (end.forwardsPorts && end.module.getParentModule() == &application)
            return false; // the session itself
        found = found || (end.forwardsPorts && getContainingNode(&end.module) == &node);
    }
    return found;
}

void checkName(const Ledger& ledger, cModule& application, const cPar& parameter, const std::string& word)
{
    L3Address address;
    if (word.find_first_of("%>*") != std::string::npos || address.tryParse(word.c_str()))
        return;
    const std::string name = word.substr(0, word.find('('));
    cModule *source = getContainingNode(&application);
    cModule *host = getSimulation()->findModuleByPath(name.c_str());
    if (host == nullptr || host == source || !isNetworkNode(host) ||
        !L3AddressResolver().tryResolve(word.c_str(), address) ||
        (address.getType() != L3Address::IPv4 && address.getType() != L3Address::IPv6) ||
        entersTunnel(source, ipv4Of(address)))
        return;
    std::string inside = addressThroughTunnel(*source, *host, versionOf(address));
    if (!inside.empty())
        inside = "\"" + inside + "\"";
    else if (hasForwarder(ledger, *source, application) && hasForwarder(ledger, *host, application))
        inside = "\"127.0.0.1\" and a forwarded port";
    else
        return;
    refuse(parameter, name + " stands for " + address.str() +
                          ", which leads around the tunnel. To go through it, use " + inside +
                          ". To go around it, write \"" + address.str() + "\"");
}

} // namespace

void refuseDetours(const Ledger& ledger, cModule& network)
{
    static const std::regex namesPeer("(?!local|src|source).*Addr(ess|esses)?");
    for (cModule *application : applicationsIn(network))
        for (const cModule *module : withSubmodules(*application))
            for (int index = 0; index < module->getNumParams(); index++)
                if (const cPar& parameter = module->par(index); parameter.getType() == cPar::STRING &&
                                                                !parameter.isVolatile() &&
                                                                std::regex_match(parameter.getName(), namesPeer))
                    for (const std::string& word : cStringTokenizer(parameter.stringValue(), " ,").asVector())
                        checkName(ledger, *application, parameter, word);
}

} // namespace tunnelsim
