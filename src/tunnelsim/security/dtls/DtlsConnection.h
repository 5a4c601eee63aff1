#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/DatagramInbox.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/contract/LayerConnection.h"
#include "tunnelsim/security/dtls/DtlsChunks.h"
#include "tunnelsim/security/dtls/DtlsWork.h"
#include "tunnelsim/security/dtls/rules/DtlsEndpoint.h"

namespace tunnelsim {

class Dtls;

/// Drives an Endpoint, and is the connection of the layer above. A client and a server differ in whose socket it
/// uses and in what follows a session's start and end.
class DtlsConnection : public LayerConnection {
  public:
    bool isWritable() const override;
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return true; }
    int64_t packetBytes() const override { return toldPacketBytes; }
    void setReceiving(bool enabled) override;

    /// The socket has room again.
    void onRoom();

    // Each of these may end and delete the connection.
    void receive(const dtls::Record& record, dtls::Address source);
    void receiveIcmp(std::optional<int> tooBigFor);
    void followRoute();
    void end(const std::string& reason);

  protected:
    explicit DtlsConnection(Dtls& module);
    void startSession(protocol::Role role, int newSocket, dtls::Address peer, uint32_t connectionId);
    void update();

    /// After each handshake and move. It may set `above`; without that the session is refused.
    virtual void onPeerConfirmed() = 0;
    /// Returns false if the connection is to end with its session.
    virtual bool startAnotherSession() { return false; }
    virtual void remove() = 0;

    Dtls& module;
    std::unique_ptr<dtls::Endpoint> endpoint;
    DtlsWork work;
    int socket = -1;

  private:
    bool canCloseInOrder() const override { return endpoint->isEstablished(); }
    void sendClose() override;
    void discard() override;
    void transmit(Ecn ecn = Ecn::NotEct);
    void takeEvents();
    void showStatus();
    void tellAbove();
    bool isOver() const;

    std::optional<LocalRoute> route;
    Timer updateTimer;
    Timer renegotiationTimer;
    /// A close-notify may be lost, so the peer's is awaited only until then.
    simtime_t closedBy = SIMTIME_MAX;

    DatagramInbox inbox;
    int64_t toldPacketBytes = 0;
    /// A writer that waited for the socket of an earlier session would wait for ever.
    bool hasNewSocket = false;
};

} // namespace tunnelsim
