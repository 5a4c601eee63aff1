#pragma once

#include "tunnelsim/contract/IChunkProtector.h"
#include "tunnelsim/contract/SecurityLayer.h"
#include "tunnelsim/security/tls/shared/TlsParameters.h"
#include "tunnelsim/security/tls/shared/TlsWork.h"

namespace tunnelsim {

/// The base of the layers that only agree on keys by TLS's handshake, and leave the packets' integrity to SCTP.
class KeyedSctp : public SecurityLayer, public IChunkProtector {
  public:
    Service service() const override;
    const protocol::ChunkProtection& chunkProtection() const override { return protection; }

  protected:
    struct Message {
        ChunkPtr data;
        Delivery delivery;
    };

    void initialize(int stage) override;
    std::unique_ptr<StackedConnection> makeConnection(protocol::Role role) override;

    /// Called once `cipher` and `clearStreams` are read.
    virtual protocol::ChunkProtection readProtection() = 0;
    /// Who pays for the handshake.
    virtual Work handshakeWork() = 0;

    // What the layer itself does to an application's messages.
    virtual Message wrap(Message message) { return message; }
    virtual Message unwrap(Message message) { return message; }
    virtual int64_t mostAddedBytes() const { return 0; }

    const protocol::PacketCipher *cipher = nullptr;
    std::set<int> clearStreams;

  private:
    class Connection;

    void readClearStreams();

    protocol::ChunkProtection protection;
    TlsParameters parameters;
};

} // namespace tunnelsim
