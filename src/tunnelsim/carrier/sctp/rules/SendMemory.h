#pragma once

#include "tunnelsim/protocol/PacketMemory.h"

#include <deque>

namespace tunnelsim::protocol {

/// A send buffer as Linux counts it. Each chunk has a packet buffer of its own, and those of a message are freed
/// together, when the cumulative acknowledgement has passed the last.
class SendMemory {
  public:
    /// Returns the message's charge, which the caller keeps for onSent() or onDiscarded().
    int64_t onWritten(int64_t messageBytes, int64_t fragmentBytes)
    {
        const int64_t rest = messageBytes % fragmentBytes;
        const int64_t charge = messageBytes / fragmentBytes * chargeOf(fragmentBytes) + (rest > 0 ? chargeOf(rest) : 0);
        total += charge;
        highest = total;
        lastMessageBytes = messageBytes;
        return charge;
    }

    /// The message's last fragment has left.
    void onSent(int64_t charge, int64_t lastTsn) { sent.push_back({lastTsn, charge}); }
    void onDiscarded(int64_t charge) { total -= charge; }

    void onAcknowledged(int64_t cumulativeTsn)
    {
        for (; !sent.empty() && sent.front().lastTsn <= cumulativeTsn; sent.pop_front())
            total -= sent.front().charge;
    }

    int64_t bytes() const { return total; }
    /// A write that finds the buffer full sleeps until its whole length is free. The last write stands for the next.
    bool hasRoom(int64_t limit) const { return highest < limit || total + lastMessageBytes <= limit; }

  private:
    struct Message {
        int64_t lastTsn;
        int64_t charge;
    };

    static int64_t chargeOf(int64_t dataBytes)
    {
        constexpr int64_t CHUNK_HEADER = 16;
        constexpr int64_t CHUNK_DESCRIPTOR = 256;
        return packetMemory(CHUNK_HEADER + dataBytes) + CHUNK_DESCRIPTOR;
    }

    std::deque<Message> sent;
    int64_t total = 0;
    /// The total just after the last write.
    int64_t highest = 0;
    int64_t lastMessageBytes = 0;
};

} // namespace tunnelsim::protocol
