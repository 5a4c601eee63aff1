#pragma once

#include "tunnelsim/common/Status.h"
#include "tunnelsim/contract/Work.h"
#include "tunnelsim/security/wireguard/WireGuardConnection.h"
#include "tunnelsim/security/wireguard/rules/CookieChecker.h"

#include <inet/common/SimpleModule.h>

namespace tunnelsim {

/// One device: a socket, and the peers that share it.
class WireGuard : public SimpleModule, public ITransport, private IDatagrams::IListener {
  public:
    Service service() const override;
    IConnection& connect(IConnection::IListener& listener) override;
    void listen(Acceptor newAcceptor) override;

    // For the module's connections.
    void transmit(wireguard::Message message, const UdpPeer& peer);
    /// What wg-quick makes of the route to the peer.
    int mtuFor(const UdpPeer& peer) const;
    void remove(uint64_t client) { connections.erase(client); }

    Acceptor acceptor;
    protocol::Duration persistentKeepAlive{};
    int64_t receiveBuffer = 0;
    Work work;
    Status status;

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }
    void initialize(int stage) override;
    void handleMessage(cMessage *timer) override { Timer::run(timer); }

  private:
    void openSocket(bool isServer);
    void spendOn(const wireguard::Message& message, int agreements) const;
    void dispatch(const WireGuardPacket& packet, const UdpPeer& source);

    void onDatagram(const ChunkPtr& data, const UdpPeer& source) override;
    void onUnreachable(const UdpPeer& /*peer*/) override {}
    void onTooBig(const UdpPeer& /*peer*/, int /*mtu*/) override {}
    void onRoutesChanged() override {}
    void onHostDown() override;

    IDatagrams *carrier = nullptr;
    std::optional<int> socket;
    /// A server's tunnels for all of its clients share one.
    wireguard::CookieChecker *cookies = nullptr;
    /// By the client's key.
    std::map<uint64_t, WireGuardConnection> connections;
};

} // namespace tunnelsim
