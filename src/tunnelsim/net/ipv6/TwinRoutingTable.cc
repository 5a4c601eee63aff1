#include "tunnelsim/net/ipv6/TwinRoutingTable.h"

#ifdef INET_WITH_IPv6

#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/ipv6/Ipv6InterfaceData.h>

namespace tunnelsim {

Define_Module(TwinRoutingTable);

namespace {
// INET's applications and its resolver of names look for addresses on the interfaces.
void copyAddress(NetworkInterface& interface)
{
    auto *data = interface.findProtocolDataForUpdate<Ipv6InterfaceData>();
    if (data == nullptr)
        return;
    while (data->getNumAddresses() > 0)
        data->removeAddress(Ipv6Address(data->getAddress(0)));
    if (const Ipv4Address address = interface.getIpv4Address(); !address.isUnspecified())
        data->assignAddress(inVersion(address, IpVersion::V6).toIpv6(), false, SIMTIME_ZERO, SIMTIME_ZERO);
}
} // namespace

void TwinRoutingTable::initialize(int stage)
{
    Ipv6RoutingTable::initialize(stage);
    if (stage != INITSTAGE_LOCAL)
        return;
    cModule *node = getContainingNode(this);
    ipv4Routes = L3AddressResolver().getIpv4RoutingTableOf(node);
    further = dynamic_cast<const IFurtherAddresses *>(findIpModule(*node, IpVersion::V4));
    node->subscribe(interfaceIpv4ConfigChangedSignal, this);
}

void TwinRoutingTable::configureInterfaceForIpv6(NetworkInterface *interface)
{
    interface->addProtocolData<Ipv6InterfaceData>();
    copyAddress(*interface);
}

void TwinRoutingTable::receiveSignal(cComponent * /*source*/, simsignal_t signal, cObject *value, cObject * /*details*/)
{
    if (signal == interfaceIpv4ConfigChangedSignal)
        copyAddress(*check_and_cast<NetworkInterfaceChangeDetails *>(value)->getNetworkInterface());
}

const Ipv4Route *TwinRoutingTable::routeTo(const L3Address& destination) const
{
    const Ipv4Address twin = ipv4Of(destination);
    return twin.isUnspecified() ? nullptr : ipv4Routes->findBestMatchingRoute(twin);
}

L3Address TwinRoutingTable::sourceTowards(const L3Address& destination) const
{
    if (const auto source = further != nullptr ? further->furtherSourceTowards(ipv4Of(destination)) : std::nullopt)
        return inVersion(*source, IpVersion::V6);
    const Ipv4Route *route = routeTo(destination);
    return inVersion(route != nullptr ? route->getInterface()->getIpv4Address() : Ipv4Address(), IpVersion::V6);
}

bool TwinRoutingTable::isLocalAddress(const Ipv6Address& address) const
{
    const Ipv4Address twin = ipv4Of(address);
    return !twin.isUnspecified() &&
           (ipv4Routes->isLocalAddress(twin) || (further != nullptr && further->hasFurtherAddress(twin)));
}

// INET only asks whether there is one.
NetworkInterface *TwinRoutingTable::getInterfaceByAddress(const Ipv6Address& address) const
{
    if (NetworkInterface *interface = ipv4Routes->getInterfaceByAddress(ipv4Of(address)))
        return interface;
    return isLocalAddress(address) ? getOutputInterfaceForDestination(address) : nullptr;
}

NetworkInterface *TwinRoutingTable::getOutputInterfaceForDestination(const L3Address& destination) const
{
    const Ipv4Route *route = routeTo(destination);
    return route != nullptr ? route->getInterface() : nullptr;
}

} // namespace tunnelsim

#endif
