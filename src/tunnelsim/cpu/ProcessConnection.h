#pragma once

#include "tunnelsim/contract/IConnection.h"
#include "tunnelsim/cpu/Thread.h"

#include <memory>

namespace tunnelsim {

/// Stands between two layers of one process. The upper one may write only while the process is free, and hears of
/// something only once the work that the lower one did for it is paid for.
class ProcessConnection : public IConnection, public IConnection::IListener {
  public:
    /// `onEnd` deletes it.
    ProcessConnection(Thread& thread, std::function<void(ProcessConnection&)> onEnd);

    bool isWritable() const override;
    bool hasRoomFor(const Delivery& delivery) const override;
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return below == nullptr || below->isAllAcknowledged(); }
    int64_t unsentBytes(int stream) const override { return below != nullptr ? below->unsentBytes(stream) : 0; }
    int64_t packetBytes() const override { return below != nullptr ? below->packetBytes() : 0; }
    SenderState senderState() const override { return below != nullptr ? below->senderState() : SenderState{}; }
    void setFlows(int flows) override;
    void setNoDelay() override;
    void setAuthenticationKeys(const AuthenticationKeys& keys) override;
    int64_t messagesAcknowledged() const override { return below != nullptr ? below->messagesAcknowledged() : 0; }
    void setReceiving(bool enabled) override;
    void close() override;
    void abort() override;

    void onOpened() override { arrive({News::Kind::Opened}); }
    void onReceived(const ChunkPtr& data, const Delivery& delivery) override;
    void onReaderBlocked(bool isBlocked) override { arrive({isBlocked ? News::Kind::Blocked : News::Kind::Unblocked}); }
    void onWritable() override { awaitTurnToWrite(); }
    void onPacketBytesChanged() override;
    void onAllAcknowledged() override;
    void onPeerClosed() override { arrive({News::Kind::PeerClosed}); }
    void onClosed(const std::string& reason) override;

    IConnection::IListener *above = nullptr;
    /// Null once it is closed.
    IConnection *below = nullptr;

  protected:
    struct News {
        enum class Kind { Opened, Data, Blocked, Unblocked, PeerClosed, Closed };

        Kind kind;
        ChunkPtr data{};
        Delivery delivery{};
    };

    virtual void arrive(News news);
    /// Tells the layer above once all that was spent so far is paid for.
    void tellWhenPaid(News news);
    void resumeTelling();
    /// The action is dropped if this connection ends first.
    template <typename Action> std::function<void()> whileAlive(Action action) const
    {
        return [token = std::weak_ptr(alive), action] {
            if (!token.expired())
                action();
        };
    }

    Thread& thread;
    bool receiving = true;
    bool closing = false;
    /// Aborted or failed: what has not been told is lost.
    bool broken = false;

  private:
    bool mayWrite(bool belowHasRoom) const;
    void awaitTurnToWrite() const;
    void tell();

    std::function<void(ProcessConnection&)> onEnd;
    std::shared_ptr<bool> alive = std::make_shared<bool>();
    /// In the order of arrival, which the thread's jobs need not keep. The first `paid` may be told.
    std::deque<News> untold;
    size_t paid = 0;
    bool opened = false;
    mutable bool awaitsTurnToWrite = false;
    std::string failure;
};

} // namespace tunnelsim
