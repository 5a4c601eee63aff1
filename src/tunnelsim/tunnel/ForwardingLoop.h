#pragma once

#include "tunnelsim/tunnel/ITunForwarding.h"

#include <deque>

namespace tunnelsim {

/// The loop of a tunnel's program on a host without a CPU. In each turn it sees what is ready, moves one packet from
/// its connection to its TUN device, and moves one the other way. The kernel does all that a turn causes before the
/// next one starts.
class ForwardingLoop : public ITunForwarding {
  public:
    ForwardingLoop(cSimpleModule& module, IEndpoint& endpoint);
    ForwardingLoop(const ForwardingLoop&) = delete;
    ForwardingLoop& operator=(const ForwardingLoop&) = delete;
    ~ForwardingLoop() override;

    void onReceived(const ChunkPtr& ipPacket) override;
    void onReaderBlocked(bool isBlocked) override;
    void wake() override;
    void stop() override;
    bool run(cMessage *message) override;

  private:
    void scheduleTurn(short priority);

    cSimpleModule& module;
    IEndpoint& endpoint;
    cMessage *turn;
    std::deque<ChunkPtr> received;
    bool isMidMessage = false;
    bool isAsleep = false;
    /// What canForward() said at the start of this turn.
    bool forwardsThisTurn = false;
};

} // namespace tunnelsim
