#pragma once

#include "tunnelsim/contract/ISockets.h"

namespace tunnelsim {

/// What a channel is opened for. Both ends learn it.
struct Forward {
    enum class Protocol { None, Tcp, Sctp, Udp, Dccp };

    Protocol protocol = Protocol::None;
    /// Where the connections come in.
    int port = 0;
    Destination destination;
    /// The priority, weight and reliability of the channel's data.
    Delivery delivery;
};

/// A channel that the peer has asked for. It opens with confirm(); abort() refuses it.
class IChannel : public IConnection {
  public:
    virtual void confirm() = 0;
};

/// One authenticated connection, on which either end opens channels.
class ISession {
  public:
    class IListener {
      public:
        virtual ~IListener() = default;

        virtual void onSessionOpened(ISession& session) = 0;
        /// Returns the channel's listener, or null to refuse it.
        virtual IConnection::IListener *onChannel(IChannel& channel, const Forward& forward) = 0;
        /// The peer asks this end to listen. Returns whether it does.
        virtual bool onListenRequest(ISession& session, const Forward& forward) = 0;
        virtual void onListenAnswer(const Forward& forward, bool granted) = 0;
        /// After all its channels are closed. The session is deleted next.
        virtual void onSessionClosed(ISession& session, const std::string& failure) = 0;
    };

    virtual ~ISession() = default;

    virtual IConnection& openChannel(const Forward& forward, IConnection::IListener& listener) = 0;
    virtual void requestListening(const Forward& forward) = 0;
    /// That of the channel with the most data waiting.
    virtual SenderState senderState() const = 0;
};

/// A security layer that forwards connections.
class IForwarding {
  public:
    static constexpr const char *DESCRIPTION = "a layer that forwards connections, such as Ssh";

    virtual ~IForwarding() = default;

    virtual void openSession(ISession::IListener& listener) = 0;
    virtual void acceptSessions(ISession::IListener& listener) = 0;
};

} // namespace tunnelsim
