#include "tunnelsim/queue/QuickDropTailQueue.h"

namespace tunnelsim {

class TunDropTailQueue : public QuickDropTailQueue {
  public:
    Packet *pullPacket(const cGate *gate) override
    {
        readPosition = (readPosition + 1) % packetCapacity;
        return QuickDropTailQueue::pullPacket(gate);
    }

  protected:
    // Linux's ring hands back the places of packets that were read in batches, and at its end.
    bool isOverloaded() const override
    {
        constexpr int BATCH = 16;
        const int notHandedBack = packetCapacity < 2 * BATCH ? 0 : readPosition % BATCH;
        return getNumPackets() + notHandedBack > packetCapacity;
    }

  private:
    int readPosition = 0;
};

Define_Module(TunDropTailQueue);

} // namespace tunnelsim
