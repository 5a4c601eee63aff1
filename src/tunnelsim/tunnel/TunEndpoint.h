#pragma once

#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/contract/Work.h"
#include "tunnelsim/ledger/TunnelEnd.h"
#include "tunnelsim/tunnel/ITunForwarding.h"
#include "tunnelsim/tunnel/TunDriver.h"
#include "tunnelsim/tunnel/TunQueue.h"

#include <inet/networklayer/common/NetworkInterface.h>

namespace tunnelsim {

class TunEndpoint : public SimpleModule,
                    private IConnection::IListener,
                    private TunQueue::IReader,
                    private ITunForwarding::IEndpoint {
  public:
    ~TunEndpoint() override;

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }
    void initialize(int stage) override;
    void handleMessage(cMessage *message) override;

  private:
    void configureDevice();
    void checkTransport();
    void refuseRoutesAround() const;
    void onPacketFromHost(Packet *packet);
    void discardQueue();
    void noteQueueLength();
    void forward(Packet& packet);
    ChunkPtr withMssLimit(const ChunkPtr& ipPacket) const;
    void payForCopying(const ChunkPtr& ipPacket) const;
    bool followsPathMtu();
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
    bool isInKernel = false;
    EcnMode ecnMode = EcnMode::Off;
    bool hasBlockingRead = true;
    std::optional<int> mssLimit;
    std::vector<Prefix> prefixes;

    NetworkInterface *device = nullptr;
    TunDriver *driver = nullptr;
    TunQueue *txQueue = nullptr;
    IConnection *connection = nullptr;
    TunnelEnd *record = nullptr;
    Work work;
    std::unique_ptr<ITunForwarding> forwarding;
    Milestone milestone;
    cMessage *startTimer = nullptr;
    cMessage *stopTimer = nullptr;
    simtime_t nextReadAt;
    bool up = false;
    bool used = false;
    /// Aborted, but not yet reported as closed.
    int replacedConnections = 0;

    Status status;
    int queueLength = 0;
};

} // namespace tunnelsim
