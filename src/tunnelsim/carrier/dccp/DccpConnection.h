#pragma once

#include "tunnelsim/carrier/LocalRoutes.h"
#include "tunnelsim/carrier/dccp/HostDccp.h"
#include "tunnelsim/carrier/dccp/rules/DccpEndpoint.h"
#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/DatagramInbox.h"

namespace tunnelsim {

/// A socket: it drives one endpoint, and keeps the messages that wait for the window or for the reader.
class DccpConnection : public IConnection {
  public:
    struct Limits {
        int64_t sendQueue = 0;
        int64_t sendBuffer = 0;
        int64_t receiveBuffer = 0;
        protocol::Duration timeoutMargin{};
    };

    /// `remove` deletes the connection.
    DccpConnection(cSimpleModule& carrier, HostDccp& host, const DccpAddresses& addresses, protocol::Role role,
                   const Limits& limits, std::function<void(const DccpConnection&)> remove);
    ~DccpConnection() override { host.remove(addresses); }

    void attach(IListener& newListener);
    void receive(const protocol::dccp::Header& header, const ChunkPtr& data);
    void onMtuReported();
    void onHostDown();

    bool isWritable() const override;
    void send(const ChunkPtr& data, const Delivery& delivery) override;
    bool isAllAcknowledged() const override { return true; }
    int64_t packetBytes() const override { return fittingBytes; }
    SenderState senderState() const override;
    void setReceiving(bool enabled) override;
    void close() override;
    void abort() override;

  private:
    int64_t dataThatFits(int mtu) const;
    void readMtu();
    /// Sends what the endpoint and its window allow. It makes no callback.
    void transmit();
    void sendOutput(const ChunkPtr& data);
    void update();
    void tellListener();
    void updateSoon() { timer.setNoLaterThan(simTime()); }

    cSimpleModule& carrier;
    HostDccp& host;
    const DccpAddresses addresses;
    const Limits limits;
    std::function<void(const DccpConnection&)> remove;
    LocalRoutes routes{carrier};
    /// By the path's MTU, and the most that it has been by the interface's.
    int64_t fittingBytes;
    int64_t longestMessage = 0;
    protocol::dccp::Endpoint endpoint;
    Timer timer{carrier, "dccp", [this] { update(); }};

    std::deque<ChunkPtr> unsent;
    int64_t unsentMemory = 0;
    SendAccount inHost{[this] {
        if (awaitsRoom && isWritable())
            updateSoon();
    }};
    DatagramInbox inbox;

    IListener *listener = nullptr;
    int64_t toldPacketBytes = 0;
    int64_t toldLosses = 0;
    bool opened = false;
    bool receiving = true;
    bool awaitsRoom = false;
    bool closing = false;
    bool aborted = false;
};

} // namespace tunnelsim
