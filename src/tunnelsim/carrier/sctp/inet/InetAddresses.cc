#include "tunnelsim/carrier/sctp/inet/InetAddresses.h"

#include "tunnelsim/carrier/sctp/inet/TunnelSctpAssociation.h"
#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/common/PrefixMap.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/stlutils.h>

namespace tunnelsim {

const NetworkInterface *InetAddresses::interfaceTowards(const L3Address& remote) const
{
    return findRoutingTable(*getContainingNode(&carrier), versionOf(remote))->getOutputInterfaceForDestination(remote);
}

L3Address InetAddresses::sourceTowards(const L3Address& remote) const
{
    const NetworkInterface *way = interfaceTowards(remote);
    if (way == nullptr)
        throw cRuntimeError(&carrier, "This host has no route to %s", remote.str().c_str());
    const auto *ip = dynamic_cast<const IFurtherAddresses *>(getContainingNode(&carrier)->findModuleByPath(".ipv4.ip"));
    const std::optional<Ipv4Address> further = ip != nullptr ? ip->furtherSourceTowards(ipv4Of(remote)) : std::nullopt;
    return inVersion(further.value_or(way->getIpv4Address()), versionOf(remote));
}

const std::vector<L3Address>& InetAddresses::local() const
{
    return association.state->localAddresses;
}

void InetAddresses::addLocal(const L3Address& address)
{
    association.state->localAddresses.push_back(address);
    registerPairs();
}

void InetAddresses::removeLocal(const L3Address& address)
{
    remove(association.state->localAddresses, address);
}

bool InetAddresses::includes(const L3Address& source, const L3Address& destination) const
{
    return association.getPath(source) != nullptr && contains(local(), destination);
}

void InetAddresses::registerPairs()
{
    for (const L3Address& address : local())
        for (const auto& [remote, path] : association.sctpPathMap)
            association.sctpMain->addRemoteAddress(&association, address, remote);
}

uint32_t InetAddresses::firstSerialNumber() const
{
    return association.initTsn;
}

uint32_t InetAddresses::peersFirstSerialNumber() const
{
    return association.initPeerTsn;
}

} // namespace tunnelsim
