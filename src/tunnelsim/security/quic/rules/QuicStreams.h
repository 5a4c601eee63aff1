#pragma once

#include "tunnelsim/protocol/sctp/StreamScheduler.h"
#include "tunnelsim/security/quic/rules/FlowWindow.h"
#include "tunnelsim/security/quic/rules/QuicStream.h"

#include <set>

namespace tunnelsim::protocol::quic {

/// All of a connection's streams in both directions, with their flow control. The scheduler chooses anew for each
/// frame.
class Streams {
  public:
    Streams(const std::string& scheduler, int64_t maxWindow);

    /// The peer's transport parameters have arrived.
    void setPeerWindow(int64_t peerMaxWindow);

    /// `message` has its data, stream, priority and weight.
    void write(int64_t bytes, Message message);
    bool hasData() const { return !heads.empty(); }
    /// No value if the scheduler ends the packet.
    std::optional<Frame> take(Time now, int room, bool startsPacket);
    void onAcknowledged(const Frame& frame) { unacknowledged -= frame.range.length(); }
    void onLost(Frame frame);
    /// Takes a MAX_DATA or MAX_STREAM_DATA.
    void onLimit(const Frame& frame);

    int64_t unsentBytes() const { return unsent; }
    int64_t unsentBytes(int stream) const;
    bool isAllAcknowledged() const { return unacknowledged == 0; }
    int64_t messagesWritten() const { return written; }

    void receive(Time now, const Frame& frame);
    int64_t messagesArrived() const { return taken + static_cast<int64_t>(ready.size()); }
    /// Null if there is none.
    MessagePtr takeMessage();
    /// Appends the frames that grant more for the messages taken. A reader that `readsOn` has taken them all, and also
    /// has the part of a message that has arrived in order.
    void onRead(Time now, bool readsOn, Duration roundTrip, std::deque<Frame>& frames);

  private:
    struct Outgoing {
        SendStream stream;
        /// The highest that a MAX_STREAM_DATA has named.
        int64_t limit = 0;
    };
    struct Incoming {
        FlowWindow window;
        ReceiveStream stream{};
        int64_t readBytes = 0;
    };

    int64_t creditOf(const Outgoing& outgoing) const;
    void refresh(int stream);
    void refreshAll();
    void countAsRead(Incoming& incoming, int64_t upTo);

    std::unique_ptr<StreamScheduler> scheduler;
    std::map<int, Outgoing> sending;
    StreamHeads heads;
    int64_t firstStreamLimit = 0;
    /// What all streams together may still send.
    int64_t credit = 0;
    int64_t limit = 0;
    int64_t written = 0;
    int64_t unsent = 0;
    int64_t unacknowledged = 0;

    int64_t maxWindow;
    FlowWindow window;
    std::map<int, Incoming> receiving;
    std::set<int> withNews;
    std::deque<MessagePtr> ready;
    int64_t taken = 0;
    int64_t readBytes = 0;
};

} // namespace tunnelsim::protocol::quic
