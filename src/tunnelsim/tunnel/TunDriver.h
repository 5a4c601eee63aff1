#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/PacketSeries.h"
#include "tunnelsim/common/PrefixMap.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/contract/ITransport.h"

#include <inet/common/SimpleModule.h>
#include <inet/common/packet/Packet.h>
#include <inet/networklayer/common/NetworkInterface.h>

#include <functional>
#include <set>

namespace tunnelsim {

class TunDriver : public WithShortcuts<SimpleModule>, public IChargeKeeper {
  public:
    /// It takes over the packet.
    using Reader = std::function<void(Packet *)>;

    /// Returns the reader's number, which is 0 for the first. With `destinations` it gets only the packets to those,
    /// and the device can have further such readers. A packet that goes to a process counts for its socket no longer.
    size_t open(Reader reader, const Service& below, const std::vector<Prefix>& destinations);
    /// The device has the smallest MTU that any of its readers wants.
    void setMtuOf(size_t reader, int mtu);
    bool keepsCharges() const override { return isInKernel; }
    bool isTransform() const override { return transforms; }
    /// Hands an IP packet to the network layer, as if it had arrived on this interface.
    void write(const ChunkPtr& ipPacket);

  protected:
    void handleMessage(cMessage *message) override;

  private:
    NetworkInterface& device() const { return *static_cast<NetworkInterface *>(getParentModule()); }

    std::vector<Reader> readers;
    PrefixMap<size_t> readersByDestination;
    std::vector<int> mtus;
    std::multiset<int> sortedMtus;
    bool isInKernel = false;
    bool transforms = false;
    std::optional<PacketSeries> ipv4Packets;
    std::optional<PacketSeries> ipv6Packets;
};

} // namespace tunnelsim
