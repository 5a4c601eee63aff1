#pragma once

#include "tunnelsim/tunnel/TunDriver.h"

namespace tunnelsim {

/// Opens the device of a tunnel's endpoint, and gives it the address and the routes that the endpoint's parameters
/// name.
class TunAddressing {
  public:
    TunAddressing(cModule& endpoint, TunDriver::Reader reader, const Service& below);

    /// Sets the address and adds the routes, which a host forgets when it goes down.
    void configure() const;
    void refuseRoutesAround() const;
    void setMtu(int mtu) const { driver->setMtuOf(readerNumber, mtu); }
    int mtu() const { return device->getMtu(); }
    const Ipv4Address& address() const { return own.address; }
    void write(const ChunkPtr& ipPacket) const { driver->write(ipPacket); }

  private:
    cModule& node;
    NetworkInterface *device;
    TunDriver *driver;
    size_t readerNumber = 0;
    Prefix own;
    std::vector<Prefix> routed;
};

} // namespace tunnelsim
