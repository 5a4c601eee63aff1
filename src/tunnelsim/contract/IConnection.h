#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/EcnField.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/contract/ISctpControls.h"
#include "tunnelsim/contract/SenderState.h"

#include <optional>

namespace tunnelsim {

/// How a message is to travel. A transport may give more than is asked: TCP delivers everything, in order.
struct Delivery {
    int stream = 0;
    bool ordered = true;
    /// The message may be abandoned after this many retransmissions. Without this and a lifetime it is reliable.
    std::optional<int> maxRetransmissions;
    /// A number that the peer gets with the message, where the transport has a field for it.
    uint32_t protocolId = 0;
    /// For the schedulers that use them. Priority 0 is the most important.
    int priority = 0;
    double weight = 1;
    /// Asks the peer not to delay its acknowledgement (RFC 7053).
    bool acknowledgeAtOnce = false;
    /// What a transport in the kernel takes over from the IP packet that it wraps.
    bool dontFragment = false;
    Charge charge{};
    int deviceMtu = 0;
    /// The ECN field of the packet that carries the message, if it has a datagram to itself. A receiver gets the field
    /// that arrived.
    Ecn ecn = Ecn::NotEct;
    /// The message may be abandoned, sent or not, when this time has passed since it was written.
    std::optional<simtime_t> lifetime{};

    bool isReliable() const { return !maxRetransmissions && !lifetime; }

    void makeReliable()
    {
        maxRetransmissions.reset();
        lifetime.reset();
    }
};

/// The carriers note what happens to a message that derives from this. It serves statistics, never behaviour.
struct Transit {
    /// Of its last byte.
    mutable simtime_t firstSentAt;
    mutable bool resent = false;
    /// Noted at least where it has to wait for another message.
    mutable simtime_t arrivedAt = SIMTIME_MAX;

    /// At delivery: whether it was lost, or held back behind one that was lost or slower.
    bool isDelayed() const { return resent || arrivedAt < simTime(); }
};

/// Null for a message that does not ask for it.
inline const Transit *transitOf(const ChunkPtr& data)
{
    return dynamic_cast<const Transit *>(originOf(data).whole);
}

/// One conversation between two payloads, as the layer above sees it. Carriers and security layers both provide it,
/// which is what makes them stackable.
///
/// Calls are synchronous and take no events. No callback runs from inside a call on the connection, so a listener
/// may call anything from any callback.
class IConnection : public ISctpControls {
  public:
    /// The layer above implements this, and the connection calls it.
    class IListener {
      public:
        virtual ~IListener() = default;

        /// The connection is ready for data. This comes once, before any data, or never if the connection fails first.
        virtual void onOpened() {}
        /// One message has arrived, or the next bytes if the transport keeps no boundaries.
        virtual void onReceived(const ChunkPtr& data, const Delivery& delivery) = 0;
        /// A message has begun to arrive and its rest has not, or that is no longer so. Only a layer whose program
        /// would sleep until the rest comes reports this, after the messages that arrived with it.
        virtual void onReaderBlocked(bool /*isBlocked*/) {}
        /// isWritable() or hasRoomFor() was false and is true again.
        virtual void onWritable() {}
        /// packetBytes() has another answer now.
        virtual void onPacketBytesChanged() {}
        /// isAllAcknowledged() was false and is true again.
        virtual void onAllAcknowledged() {}
        /// All that the peer sent has been received. Sending is still possible.
        virtual void onPeerClosed() {}
        /// This is always the last callback, and the connection is deleted after it. `failure` is empty after an
        /// orderly close.
        virtual void onClosed(const std::string& failure) = 0;
    };

    /// A writer stops while this is false, and goes on at onWritable(). It is false before onOpened() and after
    /// close().
    virtual bool isWritable() const = 0;
    /// This is stricter than isWritable() where part of the buffer is kept for important messages.
    virtual bool hasRoomFor(const Delivery& /*delivery*/) const { return isWritable(); }
    /// Takes the message whole, even beyond the buffer's limit, so that a handshake never has to wait.
    virtual void send(const ChunkPtr& data, const Delivery& delivery) = 0;
    /// Whether the peer has all that was sent, as far as the transport can know. A datagram transport says true.
    virtual bool isAllAcknowledged() const = 0;

    /// What waits in one stream's queue. A writer that refills the shortest queue leaves the order to the scheduler.
    virtual int64_t unsentBytes(int /*stream*/) const { return 0; }
    /// The longest message that fits one packet, once the connection is open; 0 if that does not matter.
    virtual int64_t packetBytes() const { return 0; }
    /// What holds its data back just now. A layer with no buffer or window of its own passes on that of the one below.
    virtual SenderState senderState() const { return {}; }
    /// Asks for the share of a bottleneck that so many connections would get. See Service::weighted.
    virtual void setFlows(int /*flows*/) {}
    /// Switches Nagle's rule off from the next write on, as TCP_NODELAY does. The connection must be open.
    virtual void setNoDelay() {}

    /// A reader pauses with false. Data then stays in the carrier, whose window closes or whose buffer overflows.
    virtual void setReceiving(bool receiving) = 0;

    /// Sends what is buffered, then ends this direction. onClosed() follows when the peer has closed too.
    virtual void close() = 0;
    /// Discards what is buffered and ends both directions. onClosed() follows, with a failure.
    virtual void abort() = 0;
};

} // namespace tunnelsim
