#include "tunnelsim/carrier/LocalRoutes.h"

#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

namespace tunnelsim {

LocalRoutes::LocalRoutes(const cModule& module)
    : table(L3AddressResolver().getIpv4RoutingTableOf(getContainingNode(&module))),
      ipv4Reports(dynamic_cast<const IPathMtus *>(findIpModule(*getContainingNode(&module), IpVersion::V4))),
      ipv6Reports(dynamic_cast<const IPathMtus *>(findIpModule(*getContainingNode(&module), IpVersion::V6)))
{
}

std::optional<LocalRoute> LocalRoutes::to(const L3Address& peer) const
{
    const NetworkInterface *out = table->getInterfaceForDestAddr(ipv4Of(peer));
    return out != nullptr ? std::optional(LocalRoute{out->getIpv4Address(), out->getMtu()}) : std::nullopt;
}

std::optional<int> LocalRoutes::pathMtuTo(const L3Address& peer) const
{
    const NetworkInterface *out = table->getInterfaceForDestAddr(ipv4Of(peer));
    if (out == nullptr)
        return std::nullopt;
    const IPathMtus *reports = versionOf(peer) == IpVersion::V6 ? ipv6Reports : ipv4Reports;
    return reports != nullptr ? reports->pathMtuTo(ipv4Of(peer), out->getMtu()) : out->getMtu();
}

} // namespace tunnelsim
