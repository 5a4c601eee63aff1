#pragma once

#include "tunnelsim/carrier/tcp/IHostTcp.h"
#include "tunnelsim/carrier/tcp/rules/TcpSettings.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/PacketSeries.h"

#include <inet/transportlayer/tcp/Tcp.h>

namespace inet {
class NetworkInterface;
} // namespace inet

namespace tunnelsim {

class TunnelTcpConnection;

/// Creates TunnelTcpConnections, and brings them what concerns the whole host: the profile, routes and ICMP.
class TunnelTcp : public QuietWhenDown<WithShortcuts<tcp::Tcp>>, public IHostTcp, public ISenderStates {
  public:
    const protocol::TcpSettings& settings() const { return profile; }
    tcp::TcpConnection *createConnection(int socketId) override;
    ITcpStream *findStream(int socketId) override;
    SenderState senderStateOf(int socketId) override;
    void chooseController(int socketId, const protocol::ControllerFactory& controller) override;
    /// For a socket that opens now: the controller that was chosen for it, or else the host's.
    protocol::ControllerFactory takeController(int socketId);
    /// Null if the host has no route there.
    NetworkInterface *interfaceTowards(const L3Address& destination);

    tcp::TcpSendQueue *createSendQueue() override;
    tcp::TcpReceiveQueue *createReceiveQueue() override;
    void sendFromConn(cMessage *message, const char *gateName, int gateIndex = -1) override;
    void sendInSeries(Packet *segment, const PacketSeries& series);
    /// Before it is deleted.
    void forgetConnection(const tcp::TcpConnection& connection);

  protected:
    void initialize(int stage) override;
    void handleUpperCommand(cMessage *message) override;
    void handleLowerPacket(Packet *packet) override;

  private:
    TunnelTcpConnection *findConnection(int socketId);
    void refuseUnusedParameters();
    /// Returns false if the segment is for INET to look at.
    bool passToEstablished(Packet *segment);
    void handleIcmp(const Packet& packet);

    protocol::TcpSettings profile;
    protocol::ControllerFactory hostController;
    std::map<int, protocol::ControllerFactory> chosenControllers;
    /// By the peer's address and both ports.
    std::unordered_map<uint64_t, tcp::TcpConnection *> established;
};

} // namespace tunnelsim
