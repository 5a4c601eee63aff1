#pragma once

#include "tunnelsim/carrier/tcp/IHostTcp.h"
#include "tunnelsim/contract/IConnection.h"

#include <inet/transportlayer/contract/tcp/TcpSocket.h>

#include <deque>

namespace tunnelsim {

/// A TCP connection as an IConnection. Opening and closing go through INET's socket; data goes directly.
class TcpCarrierConnection : public IConnection, private ITcpStream::IUser {
  public:
    TcpCarrierConnection(cSimpleModule& carrier, IHostTcp& tcp, std::unique_ptr<TcpSocket> socket);
    ~TcpCarrierConnection() override;

    bool isWritable() const override;
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override;
    SenderState senderState() const override;
    void setNoDelay() override;
    void setReceiving(bool enabled) override;
    void close() override;
    void abort() override;

    void setListener(IListener& newListener) { listener = &newListener; }
    TcpSocket& socket() { return *tcpSocket; }
    void onIndication(int kind);
    /// TCP has forgotten the connection, and has told nobody.
    void onLost(const std::string& reason);
    /// Gives the listener its news. Returns false once it has been told that the connection is closed.
    bool update();

  private:
    void onTcpProgress() override;
    bool isReading() const override { return receiving; }
    void onTcpRetransmission() override;
    void onTcpTimeout() override;
    void onTcpMarkAnswered() override;
    void onTcpDetached() override;

    void open();
    void fail(const std::string& reason);
    void deliver();
    ChunkPtr read();
    /// The listener is never called back from inside its own call.
    void updateSoon();

    cSimpleModule& carrier;
    IHostTcp& tcp;
    std::unique_ptr<TcpSocket> tcpSocket;
    IListener *listener = nullptr;
    /// Null before the handshake and after TCP has dropped the connection.
    ITcpStream *connection = nullptr;
    /// What the listener had not read when TCP dropped the connection.
    std::deque<ChunkPtr> unread;
    cMessage *updateTimer;

    bool opened = false;
    bool receiving = true;
    mutable bool awaitsRoom = false;
    bool allAcknowledged = true;
    bool closing = false;
    bool peerCloseReported = false;
    bool ended = false;
    std::string failure;
};

} // namespace tunnelsim
