#pragma once

#include "tunnelsim/carrier/tcp/rules/TcpSettings.h"
#include "tunnelsim/protocol/RangeSet.h"

#include <deque>

namespace tunnelsim::protocol {

/// The memory that Linux charges for each packet buffer beyond its data.
constexpr int64_t PACKET_BUFFER_OVERHEAD = 832;

/// What the program that writes to a socket decides.
struct WriterOptions {
    bool nagle = true;
    /// It asks select() before every write, and so stops at two thirds of the buffer. A blocking write fills it.
    bool polls = false;
};

/// The offsets of the outgoing stream, the buffer's self-tuning limit, and Nagle's rule. The FIN is one more offset.
class SendBuffer {
  public:
    /// Waiting data lies in packet buffers of up to `packetBufferBytes`, and each sent burst in one.
    SendBuffer(const TcpSettings& settings, int64_t packetBufferBytes);

    /// What a blocking write cannot fit waits in that call, and cannot be sent yet.
    void write(int64_t bytes);
    void close() { closed = true; }
    void setOptions(const WriterOptions& options);
    void onSent(Range range, bool isShort, bool endsBurst);
    /// Linux joins the packet buffers of SACKed segments, so only the other ones' share of the bursts counts.
    void onAcknowledged(int64_t offset, double unsackedShare);

    /// Grows the limit to fit so many segments. It never shrinks.
    void fit(int64_t segments, int64_t mss);
    bool isWritable() const { return !full; }
    /// Whether Nagle's rule holds back a segment that is not full.
    bool holdsShortSegment() const;

    int64_t acknowledged() const { return acknowledgedUpTo; }
    int64_t sent() const { return sentUpTo; }
    int64_t unsent() const { return written > sentUpTo ? written - sentUpTo : 0; }
    bool finIsNext() const { return closed && sentUpTo == offered; }
    bool allAcknowledged() const { return acknowledgedUpTo >= offered; }

  private:
    void updateFullness();
    int64_t usedMemory() const;

    Nagle nagle;
    BufferAccounting accounting;
    int64_t limit;
    int64_t maxLimit;
    int64_t headroom;
    /// The end of what the writer has handed over, and of what the buffer has taken of that.
    int64_t offered = 0;
    int64_t written = 0;
    int64_t sentUpTo = 0;
    int64_t acknowledgedUpTo = 0;
    int64_t lastShortEnd = 0;
    int64_t packetBufferBytes;
    std::deque<int64_t> burstEnds;
    int64_t joinedBursts = 0;
    bool writerPolls = false;
    bool full = false;
    bool closed = false;
};

} // namespace tunnelsim::protocol
