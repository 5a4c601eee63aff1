#pragma once

#include "tunnelsim/contract/RecordReader.h"
#include "tunnelsim/contract/StackedConnection.h"
#include "tunnelsim/security/tls/TlsRecord_m.h"
#include "tunnelsim/security/tls/shared/TlsWork.h"

namespace tunnelsim {

class Tls;

/// Drives a TlsEndpoint: listens to the connection below, and is the connection of the layer above.
class TlsConnection : public StackedConnection {
  public:
    TlsConnection(Tls& module, protocol::Role role, protocol::TlsEndpoint endpoint);

    std::string phase() const override { return endpoint.phase(); }
    int64_t packetBytes() const override;
    void send(const ChunkPtr& data, const Delivery& delivery) override;

    void onOpened() override;
    void onReceived(const ChunkPtr& data, const Delivery& delivery) override;
    void onPeerClosed() override;

  private:
    void sendClose() override;
    void onRecord(const TlsRecord& record);
    void writePending();
    ChunkPtr toChunk(const protocol::Record& record, const ChunkPtr& plaintext);

    Tls& module;
    protocol::TlsEndpoint endpoint;
    TlsWork work;
    RecordReader<TlsRecord> reader;
    bool isBlocked = false;
    simtime_t handshakeStart;
};

} // namespace tunnelsim
