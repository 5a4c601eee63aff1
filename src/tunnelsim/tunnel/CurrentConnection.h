#pragma once

#include "tunnelsim/contract/ITransport.h"

#include <list>

namespace tunnelsim {

/// The one connection that a tunnel uses at a time. Its listener hears nothing more of one that it has let go, however
/// long that takes to end.
class CurrentConnection {
  public:
    explicit CurrentConnection(IConnection::IListener& listener) : listener(listener) {}

    explicit operator bool() const { return current != nullptr; }
    IConnection *operator->() const { return current->connection; }

    void connect(ITransport& transport);
    /// Returns what an acceptor should.
    IConnection::IListener *accept(IConnection& offered);
    /// The caller closes or aborts what it gets.
    IConnection& letGo() { return *std::exchange(current, nullptr)->connection; }

  private:
    struct Attachment : IConnection::IListener {
        explicit Attachment(CurrentConnection& owner) : owner(owner) {}

        void onOpened() override { tell(&IListener::onOpened); }
        void onReceived(const ChunkPtr& data, const Delivery& how) override { tell(&IListener::onReceived, data, how); }
        void onReaderBlocked(bool isBlocked) override { tell(&IListener::onReaderBlocked, isBlocked); }
        void onWritable() override { tell(&IListener::onWritable); }
        void onPacketBytesChanged() override { tell(&IListener::onPacketBytesChanged); }
        void onPeerClosed() override { tell(&IListener::onPeerClosed); }
        void onClosed(const std::string& failure) override;

        template <typename News, typename... Details> void tell(News news, const Details&...details)
        {
            if (owner.current == this)
                (owner.listener.*news)(details...);
        }

        CurrentConnection& owner;
        IConnection *connection = nullptr;
    };

    IConnection::IListener& listener;
    std::list<Attachment> attachments;
    Attachment *current = nullptr;
};

} // namespace tunnelsim
