#pragma once

#include "tunnelsim/contract/RecordReader.h"
#include "tunnelsim/contract/SecurityLayer.h"
#include "tunnelsim/security/openvpn/OpenVpnPacket_m.h"
#include "tunnelsim/security/openvpn/TapDevice.h"
#include "tunnelsim/security/openvpn/rules/OpenVpnEndpoint.h"
#include "tunnelsim/security/tls/shared/TlsWork.h"

namespace tunnelsim {

/// Drives an Endpoint: listens to the connection below, and is the connection of the layer above. A server's layer
/// above hears of it only once its handshake is complete.
class OpenVpnConnection : public StackedConnection {
  public:
    /// What the connections of one module have in common.
    struct Shared {
        SecurityLayer *module = nullptr;
        protocol::openvpn::Settings settings;
        simtime_t pollInterval;
        /// Of the packets in a TAP device.
        IpVersion innerIpVersion = IpVersion::V4;
        Work work;
        Algorithms operations;
    };

    OpenVpnConnection(Shared& shared, protocol::Role role, const Service& carrier);

    std::string phase() const override;
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    int64_t packetBytes() const override;

    void onOpened() override;
    void onReceived(const ChunkPtr& data, const Delivery& delivery) override;

  private:
    void sendClose() override;
    void discard() override;
    void onPacket(const OpenVpnPacket& packet, Ecn ecn);
    void onFrame(const OpenVpnPacket& packet, Ecn ecn);
    void sendFrame(protocol::openvpn::Opcode opcode, int frameBytes, const ChunkPtr& data, Ecn ecn);
    void watchKeyLimits();
    void stopTimers();
    void onTimeout();
    void onFailure();
    void update();
    void recordHandshake();
    void openAtNextPoll();
    void write(const protocol::openvpn::Packet& packet, const ChunkPtr& data = nullptr, Ecn ecn = Ecn::NotEct);

    Shared& shared;
    protocol::Role role;
    const bool overDatagrams;
    /// From when the carrier is open.
    std::optional<protocol::openvpn::Endpoint> endpoint;
    std::optional<TapDevice> tap;
    TlsWork tlsWork;
    Timer timer;
    Timer openTimer;
    simtime_t startedAt;
    RecordReader<OpenVpnPacket> reader;
    bool heardPeer = false;
};

} // namespace tunnelsim
