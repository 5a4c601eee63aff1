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
    bool add(const ChunkPtr& datagram, Ecn ecn = Ecn::NotEct)
    {
        if (isFull())
            return false;
        freeBytes -= protocol::receivedMemory(lengthOf(datagram));
        unread.emplace_back(datagram, ecn);
        return true;
    }

    bool empty() const { return unread.empty(); }
    bool isFull() const { return freeBytes <= 0; }

    void deliverNext(IConnection::IListener& listener)
    {
        const auto [datagram, ecn] = unread.front();
        unread.pop_front();
        freeBytes += protocol::receivedMemory(lengthOf(datagram));
        Delivery delivery;
        delivery.ordered = false;
        delivery.maxRetransmissions = 0;
        delivery.ecn = ecn;
        listener.onReceived(datagram, delivery);
    }

  private:
    std::deque<std::pair<ChunkPtr, Ecn>> unread;
    int64_t freeBytes;
};

} // namespace tunnelsim
