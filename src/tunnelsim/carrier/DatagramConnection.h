#pragma once

#include "tunnelsim/carrier/LocalRoutes.h"
#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/DatagramInbox.h"
#include "tunnelsim/contract/ITransport.h"

namespace tunnelsim {

/// The datagrams between one socket and one peer.
class DatagramConnection : public IConnection {
  public:
    struct Socket {
        L3Address peer;
        /// Of IP, and of what the socket puts behind that.
        int headerBytes;
        int64_t receiveBuffer;
        std::function<void(const ChunkPtr&, const Delivery&)> send;
        /// Deletes the connection.
        std::function<void()> remove;
        std::function<bool()> hasRoom = [] { return true; };
        /// Whether packetBytes() follows the routers' reports, as it does in the kernel, or only the interface.
        bool knowsPathMtu = false;
    };

    static Service service(int headerBytes);

    DatagramConnection(cSimpleModule& carrier, Socket socket);
    void open(IListener& newListener);
    void receive(const Packet& datagram);
    /// The socket's hasRoom() is true again.
    void onRoom();
    void onMtuReported() { updateTimer.setAfter(0); }

    bool isWritable() const override { return opened && !closing && socket.hasRoom(); }
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return true; }
    int64_t packetBytes() const override { return mtu - socket.headerBytes; }
    void setReceiving(bool enabled) override;
    void close() override;
    void abort() override { fail("aborted"); }
    void fail(const std::string& reason);

  private:
    void update();
    std::optional<int> currentMtu() const;

    cSimpleModule& carrier;
    Socket socket;
    LocalRoutes routes{carrier};
    DatagramInbox inbox;
    Timer updateTimer{carrier, "update", [this] { update(); }};

    IListener *listener = nullptr;
    /// Ethernet's, until there is a route.
    int mtu = 1500;
    bool opened = false;
    bool receiving = true;
    bool closing = false;
    std::string failure;
};

} // namespace tunnelsim
