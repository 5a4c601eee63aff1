#pragma once

#include "tunnelsim/common/Chunks.h"

namespace tunnelsim {

/// Decides when one end of a tunnel moves packets between its TUN device and its connection.
///
/// A program with a blocking read sleeps while only a part of a message has arrived. The device is not read meanwhile,
/// so a loss in one direction stops the other too.
class ITunForwarding {
  public:
    class IEndpoint {
      public:
        virtual ~IEndpoint() = default;
        virtual int waitingPackets() const = 0;
        /// Whether the device has a packet and the connection has room.
        virtual bool canForward() = 0;
        virtual void forwardOne() = 0;
        /// The next packet waits for the work of the last one.
        virtual simtime_t busyUntil() const = 0;
        virtual void deliver(const ChunkPtr& ipPacket) = 0;
    };

    virtual ~ITunForwarding() = default;

    virtual void onReceived(const ChunkPtr& ipPacket) = 0;
    virtual void onReaderBlocked(bool isBlocked) = 0;
    /// canForward() may have become true.
    virtual void wake() = 0;
    /// Delivers what has arrived, and forgets the connection.
    virtual void stop() = 0;
    /// The module passes its messages here. It returns false for one that is not its own.
    virtual bool run(cMessage *message) = 0;
};

} // namespace tunnelsim
