#pragma once

#include "tunnelsim/protocol/sctp/StreamScheduler.h"

#include <deque>
#include <vector>

namespace tunnelsim::protocol {

/// The part of a message that goes into one DATA chunk.
struct Fragment {
    QueuedMessage message;
    int64_t offset = 0;
    int64_t bytes = 0;

    bool isFirst() const { return offset == 0; }
    bool isLast() const { return offset + bytes == message.bytes; }
};

/// An association's unsent messages: a queue for each stream, served by a scheduler.
class StreamQueues {
  public:
    /// With `turnBytes`, messages are interleaved: the scheduler sees each piece of that length as a message.
    explicit StreamQueues(std::unique_ptr<StreamScheduler> scheduler, std::optional<int64_t> turnBytes = std::nullopt)
        : scheduler(std::move(scheduler)), turnBytes(turnBytes)
    {
    }

    /// Fragments have another length from now on.
    void setFragmentBytes(int64_t bytes);
    void push(const QueuedMessage& message);
    /// What would be sent now. It changes nothing, because the fragment may not fit.
    std::optional<Fragment> next(bool startsPacket, int64_t maxBytes) const;
    void onSent(const Fragment& fragment);

    /// The message that must be finished before any other. With interleaving there is none.
    std::optional<QueuedMessage> partlySent() const;
    bool shouldPreempt() const;
    /// Makes the partly sent message unsent again, and returns how many bytes that was.
    int64_t rewind();
    /// Forgets what is unsent of a message, and returns how many bytes that was.
    int64_t discard(int stream, uint64_t number);

    int64_t unsentBytes() const { return totalBytes; }
    int64_t unsentBytes(int stream) const;
    bool reservesBuffer() const { return scheduler->reservesBuffer(); }

  private:
    struct Queue {
        std::deque<QueuedMessage> messages;
        /// Of the first.
        int64_t sentBytes = 0;
    };

    void count(int stream, int64_t bytes);
    void renewHead(int stream);

    std::unique_ptr<StreamScheduler> scheduler;
    std::optional<int64_t> turnBytes;
    std::map<int, Queue> queues;
    /// A vector, because SSH asks for each channel's before each packet.
    std::vector<int64_t> bytesByStream;
    StreamHeads heads;
    int64_t totalBytes = 0;
    /// That of partlySent().
    std::optional<int> sendingStream;
};

} // namespace tunnelsim::protocol
