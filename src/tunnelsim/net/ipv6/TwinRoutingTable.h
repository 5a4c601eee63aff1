#pragma once

#include "tunnelsim/common/PrefixMap.h"

#ifdef INET_WITH_IPv6

#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>
#include <inet/networklayer/ipv6/Ipv6RoutingTable.h>

namespace tunnelsim {

class TwinRoutingTable : public Ipv6RoutingTable {
  public:
    /// Null if there is none.
    const Ipv4Route *routeTo(const L3Address& destination) const;
    /// Unspecified if there is no route.
    L3Address sourceTowards(const L3Address& destination) const;

    bool isLocalAddress(const Ipv6Address& address) const override;
    NetworkInterface *getInterfaceByAddress(const Ipv6Address& address) const override;
    NetworkInterface *getOutputInterfaceForDestination(const L3Address& destination) const override;

  protected:
    void initialize(int stage) override;
    void configureInterfaceForIpv6(NetworkInterface *interface) override;
    void receiveSignal(cComponent *source, simsignal_t signal, cObject *value, cObject *details) override;
    void refreshDisplay() const override {}

  private:
    IIpv4RoutingTable *ipv4Routes = nullptr;
    /// Null with another IPv4 than tunnelsim's.
    const IFurtherAddresses *further = nullptr;
};

} // namespace tunnelsim

#endif
