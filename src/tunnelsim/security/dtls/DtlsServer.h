#pragma once

#include "tunnelsim/security/dtls/DtlsConnection.h"
#include "tunnelsim/security/dtls/rules/SessionTable.h"

namespace tunnelsim {

/// All sessions on one port. The layer above hears of a session only once its handshake is complete.
class DtlsServer : private IDatagrams::IListener {
  public:
    DtlsServer(Dtls& module, ITransport::Acceptor acceptor);

  private:
    class Session : public DtlsConnection {
      public:
        Session(DtlsServer& server, uint64_t number, dtls::Address peer, uint32_t connectionId);

      private:
        void onPeerConfirmed() override;
        void remove() override;

        DtlsServer& server;
        uint64_t number;
    };

    void onDatagram(const ChunkPtr& data, const UdpPeer& source) override;
    void onUnreachable(const UdpPeer& peer) override { onIcmp(peer, std::nullopt); }
    void onTooBig(const UdpPeer& peer, int mtu) override { onIcmp(peer, mtu); }
    void onRoutesChanged() override;
    void onWritable() override;
    void onHostDown() override;
    void onIcmp(const UdpPeer& peer, std::optional<int> tooBigFor);
    void receive(const dtls::Record& record, dtls::Address source);
    Session& add(const dtls::Record& hello, dtls::Address source);

    Dtls& module;
    ITransport::Acceptor acceptor;
    int socket;
    dtls::SessionTable table;
    std::map<uint64_t, Session> sessions;
    /// Which of them is the first to hear that the socket has room.
    size_t turn = 0;
};

} // namespace tunnelsim
