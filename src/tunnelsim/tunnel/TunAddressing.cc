#include "tunnelsim/tunnel/TunAddressing.h"

#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>
#include <inet/networklayer/ipv4/Ipv4InterfaceData.h>

namespace tunnelsim {

TunAddressing::TunAddressing(cModule& endpoint, TunDriver::Reader reader, const Service& below)
    : node(*getContainingNode(&endpoint)),
      device(dynamic_cast<NetworkInterface *>(endpoint.findModuleByPath(endpoint.par("deviceModule")))),
      driver(device != nullptr ? dynamic_cast<TunDriver *>(device->getSubmodule("driver")) : nullptr),
      own(parsePrefix(endpoint.par("address"), endpoint.par("address")))
{
    if (driver == nullptr)
        refuse(endpoint.par("deviceModule"), "must be the path of a TunDevice");
    // Its own subnet too, in case netmask routes are off: a default route would carry the traffic around the tunnel.
    routed = {own};
    for (const std::string& text : cStringTokenizer(endpoint.par("routes")).asVector())
        routed.push_back(parsePrefix(endpoint.par("routes"), text));
    const cPar& sharedPrefix = endpoint.par("sharedPrefix");
    if (sharedPrefix.stdstringValue().empty()) {
        driver->open(std::move(reader), below, {});
        return;
    }
    readerNumber = driver->open(std::move(reader), below, routed);
    auto *ip = dynamic_cast<IFurtherAddresses *>(node.findModuleByPath(".ipv4.ip"));
    if (ip == nullptr)
        refuse(sharedPrefix, "a device with several addresses needs ipv4.ip.typename = \"TunnelIpv4\"");
    ip->addAddress(device->getInterfaceId(), own.address, routed);
    // One route stands for all subnets, because INET searches its routes one by one.
    routed.erase(routed.begin());
    if (readerNumber == 0)
        routed.push_back(parsePrefix(sharedPrefix, sharedPrefix));
}

void TunAddressing::configure() const
{
    if (readerNumber == 0) {
        const auto ipv4 = device->getProtocolDataForUpdate<Ipv4InterfaceData>();
        ipv4->setIPAddress(own.address);
        ipv4->setNetmask(own.netmask);
    }
    for (const Prefix& prefix : routed) {
        auto *route = new Ipv4Route();
        route->setDestination(prefix.address.doAnd(prefix.netmask));
        route->setNetmask(prefix.netmask);
        route->setInterface(device);
        route->setSourceType(IRoute::MANUAL);
        L3AddressResolver().getIpv4RoutingTableOf(&node)->addRoute(route);
    }
}

// A configurator's computed routes can be more specific than the tunnel's, and the traffic would pass in the clear.
void TunAddressing::refuseRoutesAround() const
{
    if (routed.empty())
        return;
    const IIpv4RoutingTable *table = L3AddressResolver().getIpv4RoutingTableOf(&node);
    for (int index = 0; index < table->getNumRoutes(); index++) {
        const Ipv4Route *route = table->getRoute(index);
        const NetworkInterface *out = route->getInterface();
        if (out == nullptr || out->getSubmodule("driver") != nullptr)
            continue;
        const Prefix attached{out->getIpv4Address(), out->getIpv4Netmask()};
        if (attached.contains(route->getDestination()) && route->getNetmask() >= attached.netmask)
            continue;
        // Beside a default route into the tunnel, one must lead around it to the peer.
        for (const Prefix& prefix : routed)
            if (!prefix.netmask.isUnspecified() && prefix.contains(route->getDestination()) &&
                route->getNetmask() >= prefix.netmask)
                throw cRuntimeError("The route to %s/%d over %s leads around the tunnel to %s/%d. Give this host "
                                    "only a default route, or the tunnel other prefixes",
                                    route->getDestination().str(false).c_str(), route->getNetmask().getNetmaskLength(),
                                    out->getInterfaceName(), prefix.address.str(false).c_str(),
                                    prefix.netmask.getNetmaskLength());
    }
}

} // namespace tunnelsim
