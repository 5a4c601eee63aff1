#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/tunnel/ITunForwarding.h"

namespace tunnelsim {

/// Moves each packet as soon as it can. The kernel's tunnels do so, and so does a program on a host with a CPU, whose
/// thread already makes the two directions take turns.
class DirectForwarding : public ITunForwarding {
  public:
    DirectForwarding(cSimpleModule& module, IEndpoint& endpoint);

    void onReceived(const ChunkPtr& ipPacket) override;
    void onReaderBlocked(bool isBlocked) override;
    void wake() override;
    void stop() override;
    bool run(cMessage *message) override { return Timer::run(message); }

  private:
    bool mayForward();

    IEndpoint& endpoint;
    Timer readTimer;
    bool isMidMessage = false;
    /// Each message that ends lets out one packet that was waiting, even if the next message has begun.
    int unusedTurns = 0;
};

} // namespace tunnelsim
