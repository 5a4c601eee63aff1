#pragma once

#include "tunnelsim/cpu/ProcessConnection.h"

namespace tunnelsim {

/// A ProcessConnection to a carrier, which is in the kernel: each write and each read is a system call. It fetches one
/// read ahead and leaves the rest in the carrier, whose window closes or whose buffer overflows.
class SocketConnection : public ProcessConnection {
  public:
    /// A read takes up to `readBytes` of a byte stream, or with 0 one message or piece, as the carrier delivers it.
    SocketConnection(Thread& thread, std::function<void(ProcessConnection&)> onEnd, int64_t readBytes);

    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return unwritten.empty() && ProcessConnection::isAllAcknowledged(); }
    void setReceiving(bool enabled) override;
    void close() override;
    void abort() override;

  private:
    struct Write {
        /// Null for the close.
        ChunkPtr data;
        Delivery delivery;
    };

    void arrive(News news) override;
    void queue(Write write);
    void writeNext();
    void awaitTurnToRead();
    void read();
    void fetchIfDue();

    int64_t readBytes;
    std::deque<Write> unwritten;
    std::deque<News> unread;
    int64_t unreadBytes = 0;
    bool isOpen = false;
    bool awaitsTurnToRead = false;
};

} // namespace tunnelsim
