#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/IForwarding.h"

namespace tunnelsim {

/// Joins a connection of this host to a channel. Each reads only while the other takes data, and ends with it.
class Relay {
  public:
    class End : public IConnection::IListener {
      public:
        End(Relay& relay, End& other) : relay(relay), other(other) {}

        void attach(IConnection& newConnection);

        void onOpened() override;
        void onReceived(const ChunkPtr& data, const Delivery& delivery) override;
        void onWritable() override;
        void onPeerClosed() override;
        void onClosed(const std::string& failure) override;

      private:
        friend Relay;

        /// Waits until the connection is open, which an earlier close() would abort.
        void close();

        Relay& relay;
        End& other;
        IConnection *connection = nullptr;
        bool opened = false;
        bool closing = false;
    };

    /// `onDone` deletes the relay.
    Relay(cSimpleModule& module, Forward forward, std::function<void(const Relay&)> onDone);

    /// The channel is confirmed once the socket's connection is open.
    void answer(IChannel& request) { unanswered = &request; }
    /// For a protocol that has no end of its own.
    void closeWhenIdleFor(simtime_t timeout);

    End socket{*this, channel};
    End channel{*this, socket};
    const Forward forward;

  private:
    void onIdleTimer();

    std::function<void(const Relay&)> onDone;
    IChannel *unanswered = nullptr;
    simtime_t idleTimeout;
    simtime_t lastDataAt;
    Timer idleTimer;
};

} // namespace tunnelsim
