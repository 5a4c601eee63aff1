#pragma once

#include "tunnelsim/security/quic/rules/QuicPacket.h"

#include <deque>

namespace tunnelsim::protocol::quic {

/// The sending half of a stream, or of a space's handshake messages.
class SendStream {
  public:
    explicit SendStream(Frame::Kind kind, int stream = 0) : kind(kind), stream(stream) {}

    /// Gives the message its place in the stream.
    void write(int64_t bytes, const MessagePtr& message);
    void onLost(Frame frame);

    /// `credit` is how much new data flow control allows.
    bool hasData(int64_t credit) const { return !lost.empty() || (credit > 0 && unsentBytes() > 0); }
    /// What was lost comes first. `room` must exceed a frame's header.
    Frame take(Time now, int room, int64_t credit);
    /// The message that take() would begin with.
    const Message& head() const { return lost.empty() ? *waiting.front() : *lost.front().messages.front(); }

    int64_t sentBytes() const { return sent; }
    int64_t unsentBytes() const { return written - sent; }

  private:
    Frame takeLost(int room);

    Frame::Kind kind;
    int stream;
    std::deque<MessagePtr> waiting;
    std::deque<Frame> lost;
    int64_t written = 0;
    int64_t sent = 0;
};

/// The receiving half.
class ReceiveStream {
  public:
    /// Appends each message that is now whole and has none missing before it.
    void receive(Time now, const Frame& frame, std::deque<MessagePtr>& ready);
    int64_t bytesInOrder() const { return arrived.rangeAt(0).value_or(Range{}).end; }

  private:
    RangeSet arrived;
    /// By their ends.
    std::map<int64_t, MessagePtr> begun;
};

} // namespace tunnelsim::protocol::quic
