#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/DatagramInbox.h"
#include "tunnelsim/contract/IDatagrams.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/contract/LayerConnection.h"
#include "tunnelsim/security/wireguard/WireGuardPacket_m.h"
#include "tunnelsim/security/wireguard/rules/WireGuardPeer.h"

namespace tunnelsim {

namespace wireguard = protocol::wireguard;

class WireGuard;

/// Drives a Peer, and is the connection of the layer above from the first handshake on. Closing it tells nobody.
class WireGuardConnection : public LayerConnection {
  public:
    /// What a Message holds as its data until it leaves.
    struct Outgoing {
        ChunkPtr data;
        Charge charge;
        Ecn ecn = Ecn::NotEct;
    };

    WireGuardConnection(WireGuard& module, uint64_t client, UdpPeer endpoint);
    /// A client's.
    void start(IListener& listener);

    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return true; }
    int64_t packetBytes() const override { return mtu; }
    SenderState senderState() const override;
    void setReceiving(bool enabled) override;

    // Each of these may delete the connection.
    void receive(const WireGuardPacket& packet, const UdpPeer& source, Ecn ecn);
    void end(const std::string& reason);

  private:
    void sendClose() override { updateTimer.setNoLaterThan(simTime()); }
    void discard() override { sendClose(); }
    void update();
    void transmit();
    void record(const wireguard::Event& event);
    void open();
    std::string phase() const;

    WireGuard& module;
    uint64_t client;
    UdpPeer endpoint;
    wireguard::Peer peer;
    Timer updateTimer;
    DatagramInbox inbox;
    int mtu = 0;
};

} // namespace tunnelsim
