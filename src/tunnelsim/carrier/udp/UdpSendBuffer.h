#pragma once

#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/common/Timer.h"

namespace tunnelsim {

/// A UDP socket's send buffer, which holds no data: it limits the memory of the datagrams in the host's own queue.
class UdpSendBuffer {
  public:
    /// A writer that polls stops at half of the buffer, and any other when it is full. Both go on below half.
    UdpSendBuffer(cSimpleModule& carrier, int64_t bytes, bool writerPolls, std::function<void()> onWritable)
        : wakesBelow((bytes + 1) / 2), stopsAt(writerPolls ? wakesBelow : bytes),
          wakeTimer(carrier, "writable", [this, onWritable = std::move(onWritable)] {
              full = account.held() >= wakesBelow;
              if (!full)
                  onWritable();
          })
    {
    }

    bool isWritable() const { return !full; }

    void add(Packet& datagram, int64_t memory)
    {
        account.charge(datagram, memory);
        full = full || account.held() >= stopsAt;
    }

  private:
    void onRelease()
    {
        if (full && account.held() < wakesBelow)
            wakeTimer.setNoLaterThan(simTime());
    }

    const int64_t wakesBelow;
    const int64_t stopsAt;
    Timer wakeTimer;
    SendAccount account{[this] { onRelease(); }};
    bool full = false;
};

} // namespace tunnelsim
