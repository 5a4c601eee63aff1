#pragma once

#include "tunnelsim/contract/IConnection.h"
#include "tunnelsim/protocol/PacketMemory.h"

#include <deque>

namespace tunnelsim {

/// The datagrams that a connection keeps for a reader that pauses. Each counts with its memory, as on Linux.
class DatagramInbox {
  public:
    explicit DatagramInbox(int64_t capacityBytes) : freeBytes(capacityBytes) {}

    /// Returns false, and drops the datagram, if no byte is free.
    bool add(const ChunkPtr& datagram)
    {
        if (freeBytes <= 0)
            return false;
        freeBytes -= protocol::receivedMemory(lengthOf(datagram));
        unread.push_back(datagram);
        return true;
    }

    bool empty() const { return unread.empty(); }

    void deliverNext(IConnection::IListener& listener)
    {
        const ChunkPtr datagram = unread.front();
        unread.pop_front();
        freeBytes += protocol::receivedMemory(lengthOf(datagram));
        Delivery delivery;
        delivery.ordered = false;
        delivery.maxRetransmissions = 0;
        listener.onReceived(datagram, delivery);
    }

  private:
    std::deque<ChunkPtr> unread;
    int64_t freeBytes;
};

} // namespace tunnelsim
