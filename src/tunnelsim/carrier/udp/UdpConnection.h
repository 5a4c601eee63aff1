#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/DatagramInbox.h"
#include "tunnelsim/contract/IDatagrams.h"

#include <inet/transportlayer/contract/udp/UdpSocket.h>

namespace tunnelsim {

/// The datagrams between one socket and one peer.
class UdpConnection : public IConnection {
  public:
    static constexpr int64_t MAX_DATAGRAM_BYTES = 65507;

    /// `remove` deletes it.
    UdpConnection(cSimpleModule& carrier, UdpSocket& socket, UdpPeer peer, int64_t receiveBuffer,
                  std::function<void()> remove);
    void open(IListener& newListener);
    void receive(const ChunkPtr& datagram);

    bool isWritable() const override { return opened && !closing; }
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return true; }
    void setReceiving(bool enabled) override;
    void close() override;
    void abort() override;

  private:
    void update();

    cSimpleModule& carrier;
    UdpSocket& socket;
    UdpPeer peer;
    DatagramInbox inbox;
    std::function<void()> remove;
    Timer updateTimer{carrier, "update", [this] { update(); }};

    IListener *listener = nullptr;
    bool opened = false;
    bool receiving = true;
    bool closing = false;
    std::string failure;
};

} // namespace tunnelsim
