#pragma once

#include "tunnelsim/carrier/sctp/rules/AbandonedMessages.h"
#include "tunnelsim/carrier/sctp/rules/InterleavedFragments.h"

#include <deque>
#include <utility>

namespace tunnelsim::protocol {

/// An SCTP receive buffer: joins fragments, and releases each stream's ordered messages in order (RFC 9260, sections
/// 6.5, 6.6 and 6.9). `Content` is what the caller attaches to a chunk; it must be the same for all of a message.
template <typename Content> class Reassembly {
  public:
    struct Message {
        DataHeader header;
        Content content;
    };

    /// Takes each TSN at most once.
    void add(const DataHeader& header, Content content)
    {
        if (header.place) {
            addInterleaved(header, std::move(content));
            return;
        }
        heldBytes += header.bytes;
        Run run{{header, std::move(content)}, header.tsn};
        if (const auto after = runs.find(header.tsn + 1); !header.last && after != runs.end()) {
            append(run, after->second);
            runs.erase(after);
        }
        if (auto before = runs.lower_bound(header.tsn);
            !header.first && before != runs.begin() && (--before)->second.lastTsn == header.tsn - 1) {
            append(before->second, run);
            run = std::move(before->second);
            runs.erase(before);
        }
        if (run.message.header.first && run.message.header.last) {
            heldBytes += run.readBytes; // until read() takes the whole message off
            complete(std::move(run.message));
        }
        else
            runs.emplace(run.message.header.tsn, std::move(run));
    }

    /// RFC 3758, section 3.6.
    void skip(const ForwardTsn& forward)
    {
        interleaved.skip(forward.lastIdByLane);
        for (auto run = runs.begin(); run != runs.end() && run->first <= forward.newCumulativeTsn;
             run = runs.erase(run))
            heldBytes -= run->second.message.header.bytes - run->second.readBytes;
        for (const auto& [id, ssn] : forward.lastSsnByStream) {
            Stream& stream = streams[id];
            const auto ahead = static_cast<int16_t>(ssn - stream.expected);
            stream.expected += std::max(ahead + 1, 0);
            release(stream);
        }
    }

    bool canRead() const { return !ready.empty(); }

    Message read()
    {
        Message message = std::move(ready.front());
        ready.pop_front();
        heldBytes -= message.header.bytes;
        return message;
    }

    /// Partial delivery (RFC 9260, section 6.9): frees what has arrived in sequence of an incomplete message. It begins
    /// when the buffer is full, and goes on to that message's end. read() still returns the message whole.
    void readPart(int64_t cumulativeTsn, bool isFull)
    {
        if (!canRead())
            interleaved.readParts(cumulativeTsn, isFull);
        if (runs.empty() || canRead())
            return;
        Run& run = runs.begin()->second;
        if (run.message.header.first && run.lastTsn == cumulativeTsn && (isFull || run.readBytes > 0))
            heldBytes -= run.message.header.bytes - std::exchange(run.readBytes, run.message.header.bytes);
    }

    /// What takes room in the receive window.
    int64_t bytes() const { return heldBytes + interleaved.bytes(); }

  private:
    /// Consecutive fragments of one message.
    struct Run {
        Message message;
        int64_t lastTsn = 0;
        /// What readPart() has taken.
        int64_t readBytes = 0;
    };

    /// Its sequence numbers do not wrap.
    struct Stream {
        int64_t expected = 0;
        std::map<int64_t, Message> waiting;
    };

    static void append(Run& run, const Run& next)
    {
        run.message.header.bytes += next.message.header.bytes;
        run.message.header.last = next.message.header.last;
        run.lastTsn = next.lastTsn;
    }

    void addInterleaved(DataHeader header, Content content)
    {
        if (const std::optional<int64_t> bytes = interleaved.add(header)) {
            heldBytes += header.bytes = *bytes;
            complete({header, std::move(content)});
        }
    }

    void complete(Message message)
    {
        if (!message.header.ordered) {
            ready.push_back(std::move(message));
            return;
        }
        Stream& stream = streams[message.header.stream];
        const int64_t number = stream.expected + static_cast<uint16_t>(message.header.ssn - stream.expected);
        stream.waiting.emplace(number, std::move(message));
        release(stream);
    }

    void release(Stream& stream)
    {
        for (auto next = stream.waiting.begin(); next != stream.waiting.end() && next->first <= stream.expected;
             next = stream.waiting.erase(next)) {
            stream.expected = std::max(stream.expected, next->first + 1);
            ready.push_back(std::move(next->second));
        }
    }

    std::map<int64_t, Run> runs;
    InterleavedFragments interleaved;
    std::map<int, Stream> streams;
    std::deque<Message> ready;
    int64_t heldBytes = 0;
};

} // namespace tunnelsim::protocol
