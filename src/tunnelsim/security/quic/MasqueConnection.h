#pragma once

#include "tunnelsim/contract/DatagramInbox.h"
#include "tunnelsim/security/quic/QuicConnection.h"

namespace tunnelsim {

/// IP packets in HTTP/3's datagrams, once a CONNECT-IP request has been granted (RFC 9484).
class MasqueConnection : public QuicConnection {
  public:
    MasqueConnection(Quic& module, protocol::Role role, protocol::Address peer, uint64_t identifier);

    bool isWritable() const override { return QuicConnection::isWritable() && endpoint.hasRoomForDatagram(); }
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return true; }
    int64_t packetBytes() const override;

  private:
    /// HTTP/3's messages, and the capsule with an end's routes. Each has the length that connect-ip-go gives it as its
    /// value.
    enum Step { SETTINGS = 12, REQUEST = 74, RESPONSE = 52, ROUTES = 48 };

    void tellAbove() override;
    void sendClose() override;
    void write(Step step);
    void onStep(Step step);

    DatagramInbox inbox;
    bool writerWaits = false;
};

} // namespace tunnelsim
