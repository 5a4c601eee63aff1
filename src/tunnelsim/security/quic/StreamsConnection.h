#pragma once

#include "tunnelsim/security/quic/QuicConnection.h"

#include <set>

namespace tunnelsim {

/// Reliable streams, of which a loss holds back only the one that it hits. As in quic-go there is no send buffer: a
/// stream takes another write when less than a packet of it waits.
class StreamsConnection : public QuicConnection {
  public:
    StreamsConnection(Quic& module, protocol::Role role, protocol::Address peer, uint64_t identifier);

    bool isWritable() const override { return QuicConnection::isWritable() && fullStreams.empty(); }
    bool hasRoomFor(const Delivery& delivery) const override
    {
        return QuicConnection::isWritable() && fullStreams.count(delivery.stream) == 0;
    }
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return endpoint.streams().isAllAcknowledged(); }
    int64_t unsentBytes(int stream) const override { return endpoint.streams().unsentBytes(stream); }
    int64_t packetBytes() const override { return endpoint.streamBytes(); }

  private:
    void tellAbove() override;
    void sendClose() override;
    void readMessages();
    void deliver(const quic::Message& message);
    bool isFull(int stream) const { return unsentBytes(stream) >= packetBytes(); }

    const int streamCount;
    std::set<int> fullStreams;
    bool awaitsAcknowledgement = false;
};

} // namespace tunnelsim
