#pragma once

#include "tunnelsim/carrier/tcp/rules/SendBuffer.h"
#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/congestion/CongestionController.h"
#include "tunnelsim/contract/SenderState.h"

namespace tunnelsim {

/// An established connection of the host's TCP. A carrier calls it directly, because back-pressure cannot wait for a
/// message.
class ITcpStream {
  public:
    class IUser {
      public:
        virtual ~IUser() = default;
        /// A segment was processed: there may be data to read, or room to write.
        virtual void onTcpProgress() = 0;
        /// Whether onTcpProgress() would read what has arrived.
        virtual bool isReading() const = 0;
        virtual void onTcpRetransmission() = 0;
        virtual void onTcpTimeout() = 0;
        /// The peer has echoed an ECN mark, and the controller has been told.
        virtual void onTcpMarkAnswered() = 0;
        /// The connection is about to be deleted. This is the last chance to read.
        virtual void onTcpDetached() = 0;
    };

    virtual ~ITcpStream() = default;

    /// Null detaches the present user.
    virtual void attach(IUser *user) = 0;
    virtual void setOptions(const protocol::WriterOptions& options) = 0;
    virtual void startKeepAlive() = 0;
    virtual const protocol::SendBuffer& sendBuffer() const = 0;
    virtual SenderState senderState() const = 0;
    virtual void write(const ChunkPtr& data) = 0;
    /// The next bytes in order, or null if none have arrived.
    virtual ChunkPtr read() = 0;
    /// Ends a series of reads, and tells the peer if they made that worthwhile.
    virtual void finishReading() = 0;
    virtual bool isAtEndOfStream() = 0;
};

/// What a carrier needs from the host's TCP beyond INET's socket. It keeps INET's internals, which inet/ builds on,
/// away from the carrier.
class IHostTcp {
  public:
    virtual ~IHostTcp() = default;

    /// Call it before the socket connects or listens. The connections that a listener accepts take its controller.
    virtual void chooseController(int socketId, const protocol::ControllerFactory& controller) = 0;
    /// Null if the connection is gone.
    virtual ITcpStream *findStream(int socketId) = 0;
};

} // namespace tunnelsim
