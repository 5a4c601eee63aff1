#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/common/Shortcut.h"

#include <inet/common/SimpleModule.h>
#include <inet/common/packet/Packet.h>

#include <functional>

namespace tunnelsim {

class TunDriver : public WithShortcuts<SimpleModule>, public IChargeKeeper {
  public:
    /// It takes over the packet.
    using Reader = std::function<void(Packet *)>;

    /// A packet that goes to a process counts for its socket no longer.
    void open(Reader newReader, bool isReadInKernel = false);
    bool keepsCharges() const override { return isInKernel; }
    /// Hands an IP packet to the network layer, as if it had arrived on this interface.
    void write(const ChunkPtr& ipPacket);

  protected:
    void initialize() override;
    void handleMessage(cMessage *message) override;

  private:
    Reader reader;
    bool isInKernel = false;
    cGate *upperLayerOut = nullptr;
};

} // namespace tunnelsim
