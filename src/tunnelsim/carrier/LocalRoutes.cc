#include "tunnelsim/carrier/LocalRoutes.h"

#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

namespace tunnelsim {

LocalRoutes::LocalRoutes(const cModule& module)
    : table(L3AddressResolver().getIpv4RoutingTableOf(getContainingNode(&module))),
      reports(dynamic_cast<const IPathMtus *>(getContainingNode(&module)->findModuleByPath(".ipv4.ip")))
{
}

std::optional<LocalRoute> LocalRoutes::to(const L3Address& peer) const
{
    const NetworkInterface *out = table->getInterfaceForDestAddr(peer.toIpv4());
    return out != nullptr ? std::optional(LocalRoute{out->getIpv4Address(), out->getMtu()}) : std::nullopt;
}

std::optional<int> LocalRoutes::pathMtuTo(const L3Address& peer) const
{
    const NetworkInterface *out = table->getInterfaceForDestAddr(peer.toIpv4());
    if (out == nullptr)
        return std::nullopt;
    return reports != nullptr ? reports->pathMtuTo(peer.toIpv4(), out->getMtu()) : out->getMtu();
}

} // namespace tunnelsim
