#pragma once

#include "tunnelsim/common/Handovers.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/contract/Work.h"
#include "tunnelsim/ledger/TunnelEnd.h"
#include "tunnelsim/tunnel/CurrentConnection.h"
#include "tunnelsim/tunnel/ITunForwarding.h"
#include "tunnelsim/tunnel/PeerWatch.h"
#include "tunnelsim/tunnel/Redial.h"
#include "tunnelsim/tunnel/TunAddressing.h"
#include "tunnelsim/tunnel/TunQueue.h"

namespace tunnelsim {

class TunEndpoint : public WithHandovers<SimpleModule>,
                    public HostLifecycle,
                    private IConnection::IListener,
                    private TunQueue::IReader,
                    private ITunForwarding::IEndpoint {
  public:
    ~TunEndpoint() override;

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }
    void initialize(int stage) override;
    void handleMessage(cMessage *message) override;
    bool delaysShutdown(IDoneCallback *done) override;
    void onHostDown() override;
    void onHostUp() override;

  private:
    void checkTransport();
    void connect();
    IConnection::IListener *accept(IConnection& offered);
    void sendProbe();
    void send(const ChunkPtr& ipPacket, bool isProbe, Delivery delivery);
    void onSilence();
    SenderState senderState();
    void onPacketFromHost(Packet *packet);
    void discardQueue();
    void noteQueueLength();
    void forward(Packet& packet);
    ChunkPtr withMssLimit(const ChunkPtr& ipPacket) const;
    void payForCopying(const ChunkPtr& ipPacket) const;
    bool followsPathMtu();
    /// Where the path leaves IPv6 less, the layer below must fragment (RFC 8200, section 5).
    int leastMtu() const { return version == IpVersion::V6 ? protocol::IPV6_LEAST_MTU : MIN_MTU; }
    void onDurationOver();
    void close();
    void takeDown();

    void onOpened() override;
    void onReceived(const ChunkPtr& data, const Delivery& delivery) override;
    void onReaderBlocked(bool isBlocked) override;
    void onWritable() override;
    void onPacketBytesChanged() override;
    void onPeerClosed() override;
    void onClosed(const std::string& failure) override;
    void onQueueDrop() override;
    void onQueueReleased() override;
    int waitingPackets() const override { return txQueue->length(); }
    bool canForward() override;
    void forwardOne() override;
    simtime_t busyUntil() const override { return nextReadAt; }
    void deliver(const ChunkPtr& ipPacket) override;

    int mtu = 0;
    B headerSize = B(0);
    simtime_t readInterval;
    simtime_t duration;
    IpVersion version = IpVersion::V4;
    bool isInKernel = false;
    EcnMode ecnMode = EcnMode::Off;
    bool hasBlockingRead = true;
    std::optional<int> mssLimit;

    std::optional<TunAddressing> device;
    TunQueue *txQueue = nullptr;
    CurrentConnection connection{*this};
    std::optional<Redial> redial;
    std::optional<PeerWatch> watch;
    TunnelEnd *record = nullptr;
    Work work;
    std::unique_ptr<ITunForwarding> forwarding;
    Milestone milestone;
    cMessage *startTimer = nullptr;
    Timer stopTimer{*this, "stop", [this] { onDurationOver(); }};
    std::optional<Timer> shutdownTimer;
    simtime_t nextReadAt;
    bool up = false;
    bool used = false;
    bool isReaderBlocked = false;
    /// It has closed for its `duration`, and takes no further connection.
    bool isFinished = false;
    bool isHostDown = false;

    Status status;
    int queueLength = 0;
};

} // namespace tunnelsim
