#pragma once

#include "tunnelsim/common/Status.h"
#include "tunnelsim/contract/IDatagrams.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/security/quic/QuicConnection.h"
#include "tunnelsim/security/tls/shared/TlsParameters.h"

#include <inet/common/SimpleModule.h>

namespace tunnelsim {

/// One socket, and the connections that share it.
class Quic : public SimpleModule, public ITransport, private IDatagrams::IListener {
  public:
    Service service() const override;
    IConnection& connect(IConnection::IListener& listener) override;
    void listen(Acceptor newAcceptor) override;

    // For the module's connections.
    void transmit(quic::Datagram datagram);
    std::optional<LocalRoute> routeTo(protocol::Address peer) const { return carrier->routeTo(toPeer(peer)); }
    /// The most that a datagram holds on that route. It refuses a route that QUIC cannot use.
    int limitOf(const std::optional<LocalRoute>& route) const;
    void remove(uint64_t connection) { connections.erase(connection); }

    Acceptor acceptor;
    TlsParameters tls;
    quic::Settings settings;
    Work work;
    Status status;

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }
    void initialize(int stage) override;
    void handleMessage(cMessage *timer) override { Timer::run(timer); }

  private:
    void readSettings();
    void openSocket(bool isServer);
    QuicConnection& add(protocol::Role role, const UdpPeer& peer, uint64_t identifier);

    void onDatagram(const ChunkPtr& data, const UdpPeer& source) override;
    void onUnreachable(const UdpPeer& /*peer*/) override {}
    void onTooBig(const UdpPeer& peer, int mtu) override;
    void onRoutesChanged() override;
    void onHostDown() override;

    IDatagrams *carrier = nullptr;
    std::optional<int> socket;
    bool isTunnel = false;
    Algorithms protection;
    std::map<uint64_t, std::unique_ptr<QuicConnection>> connections;
};

} // namespace tunnelsim
