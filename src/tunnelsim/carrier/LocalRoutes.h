#pragma once

#include "tunnelsim/common/PathMtu.h"
#include "tunnelsim/contract/IDatagrams.h"

namespace inet {
class IIpv4RoutingTable;
} // namespace inet

namespace tunnelsim {

/// What the IP of a module's host knows of the way to a peer. Each answer has no value while there is no route.
class LocalRoutes {
  public:
    explicit LocalRoutes(const cModule& module);

    std::optional<LocalRoute> to(const L3Address& peer) const;
    /// The interface's MTU, or a smaller one that a router has reported.
    std::optional<int> pathMtuTo(const L3Address& peer) const;

  private:
    const IIpv4RoutingTable *table;
    /// Null with another IP than tunnelsim's.
    const IPathMtus *ipv4Reports;
    const IPathMtus *ipv6Reports;
};

} // namespace tunnelsim
