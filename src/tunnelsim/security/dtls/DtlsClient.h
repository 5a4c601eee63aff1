#pragma once

#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/security/dtls/DtlsConnection.h"

namespace tunnelsim {

/// A connection with a socket of its own.
class DtlsClient : public DtlsConnection, private IDatagrams::IListener {
  public:
    DtlsClient(Dtls& module, IConnection::IListener& listener);

  private:
    void connect();

    void onPeerConfirmed() override {}
    bool startAnotherSession() override;
    void remove() override;

    void onDatagram(const ChunkPtr& data, const UdpPeer& source) override;
    void onUnreachable(const UdpPeer& peer) override;
    void onTooBig(const UdpPeer& peer, int mtu) override;
    void onRoutesChanged() override { followRoute(); }
    void onWritable() override { onRoom(); }
    void onHostDown() override { end(HOST_DOWN); }
};

} // namespace tunnelsim
