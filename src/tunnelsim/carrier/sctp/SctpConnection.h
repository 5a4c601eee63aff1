#pragma once

#include "tunnelsim/carrier/sctp/PacketProtection.h"
#include "tunnelsim/carrier/sctp/SctpTransfer.h"
#include "tunnelsim/carrier/sctp/inet/InetCongestion.h"

namespace tunnelsim {

/// An SCTP association as an IConnection: when it opens and closes, and what its listener hears.
///
/// It hands each event to the part that it concerns, and then update() acts on whatever has changed. The parts in
/// inet/ alone touch INET's association. docs/inet.md has a table of them all.
class SctpConnection : public IConnection, public IAssociationUser {
  public:
    /// Makes the connection of a new association, whose module owns it.
    static SctpConnection& of(TunnelSctpAssociation& association, const SctpOptions& options);

    int socketId() const { return context.lifecycle.socketId(); }
    void connect(const Destination& destination, IListener& newListener);
    /// Prepares for an INIT that has arrived at the address. The acceptor is asked once the handshake is done.
    void await(const L3Address& address, int port, ITransport::Acceptor newAcceptor);

    bool isWritable() const override { return hasRoomFor({}); }
    bool hasRoomFor(const Delivery& delivery) const override;
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return allAcknowledged; }
    int64_t unsentBytes(int stream) const override { return transfer ? transfer->sender.unsentBytes(stream) : 0; }
    int64_t packetBytes() const override { return transfer ? transfer->sender.packetBytes() : 0; }
    SenderState senderState() const override;
    void setFlows(int flows) override { congestion.setFlows(flows); }
    void setNoDelay() override { context.options.nagle = false; }
    void setAuthenticationKeys(const AuthenticationKeys& keys) override { protection.setKeys(keys); }
    int64_t messagesAcknowledged() const override;
    void setReceiving(bool enabled) override;
    void close() override;
    void abort() override;

  private:
    using Phase = InetLifecycle::Phase;

    SctpConnection(TunnelSctpAssociation& association, const SctpOptions& options);

    void onPacket(const Packet& packet, const L3Address& source, const L3Address& destination) override;
    void onPacketTooBig(const L3Address& remote, int mtu) override;
    void onTimer(cMessage *timer) override;
    void onCutOff(const std::string& reason) override;
    void onSending(Packet& packet) override;

    void sendInit(const Destination& destination);
    void process(sctp::SctpHeader& packet, const L3Address& source, const L3Address& destination);
    void startTransfer();
    void onOpeningTimeout();
    void onShutdownTimeout();
    void update();
    void updateSoon() { updateTimer.setNoLaterThan(simTime()); }
    void deliver();
    void fail(const char *newFailure, const char *cause);

    bool hasEnded() const { return context.lifecycle.hasEnded(); }
    bool isIn(Phase phase) const { return !hasEnded() && context.lifecycle.phase() == phase; }
    bool isTransferring() const { return opened && (isIn(Phase::Established) || isIn(Phase::ShutdownReceived)); }

    TunnelSctpAssociation& association;
    SctpContext context;
    PacketProtection protection{context.options};
    InetCongestion congestion{association};
    std::optional<SctpTransfer> transfer;

    IListener *listener = nullptr;
    ITransport::Acceptor acceptor;
    Timer updateTimer{context.lifecycle.module(), "update", [this] { update(); }};
    Timer deletionTimer{context.lifecycle.module(), "delete", [this] { context.lifecycle.destroy(); }};

    /// The listener has had onOpened(), and not yet onClosed().
    bool opened = false;
    bool receiving = true;
    bool updating = false;
    mutable bool awaitsRoom = false;
    bool allAcknowledged = true;
    bool closing = false;
    bool peerCloseReported = false;
    std::string failure;
};

} // namespace tunnelsim
