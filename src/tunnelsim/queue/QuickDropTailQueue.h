#pragma once

#include "tunnelsim/common/Inet.h"

#include <inet/queueing/queue/PacketQueue.h>

namespace tunnelsim {

class QuickDropTailQueue : public queueing::PacketQueue {
  public:
    void pushPacket(Packet *packet, const cGate *gate) override;
    Packet *pullPacket(const cGate *gate) override;

  private:
    bool isWatched() const;
};

} // namespace tunnelsim
