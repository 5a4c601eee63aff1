#pragma once

#include "tunnelsim/common/Chunks.h"

#include <deque>

namespace tunnelsim {

/// The loop of a tunnel's program. In each turn it sees what is ready, moves one packet from its connection to its TUN
/// device, and moves one the other way. The kernel does all that a turn causes before the next one starts.
///
/// A program with a blocking read sleeps in the middle of a turn while only a part of a message has arrived. The device
/// is not read meanwhile, so a loss in one direction stops the other too.
class ForwardingLoop {
  public:
    class IProgram {
      public:
        virtual ~IProgram() = default;
        /// Whether the device has a packet and the connection has room.
        virtual bool canForward() = 0;
        virtual void forwardOne() = 0;
        /// The next turn waits for the work of the last one.
        virtual simtime_t busyUntil() const = 0;
        virtual void deliver(const ChunkPtr& ipPacket) = 0;
    };

    ForwardingLoop(cSimpleModule& module, IProgram& program);
    ForwardingLoop(const ForwardingLoop&) = delete;
    ForwardingLoop& operator=(const ForwardingLoop&) = delete;
    ~ForwardingLoop();

    void onReceived(const ChunkPtr& ipPacket);
    void onReaderBlocked(bool isBlocked);
    /// canForward() may have become true.
    void wake();
    /// Delivers what has arrived, and forgets the connection.
    void stop();

    /// The module passes its messages here. It returns false for one that is not the loop's.
    bool run(const cMessage *message);

  private:
    void scheduleTurn(short priority);

    cSimpleModule& module;
    IProgram& program;
    cMessage *turn;
    std::deque<ChunkPtr> received;
    bool isMidMessage = false;
    bool isAsleep = false;
    /// What canForward() said at the start of this turn.
    bool forwardsThisTurn = false;
};

} // namespace tunnelsim
