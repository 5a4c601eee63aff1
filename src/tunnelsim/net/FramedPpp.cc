#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/common/Shortcut.h"
#include "tunnelsim/net/IShapeable.h"

#include <inet/common/ProtocolGroup.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/linklayer/ppp/Ppp.h>

namespace tunnelsim {

class FramedPpp : public WithShortcuts<Ppp> {
  public:
    ~FramedPpp() override { cancelAndDelete(shaperTimer); }

    void handleCanPullPacketChanged(const cGate *gate) override
    {
        Enter_Method_Silent();
        if (takesOverShaping())
            sendIfIdle();
        else
            Ppp::handleCanPullPacketChanged(gate);
    }

  protected:
    void initialize(int stage) override
    {
        Ppp::initialize(stage);
        if (stage == INITSTAGE_LOCAL) {
            intInRange(par("mtu"), MIN_MTU, MAX_MTU);
            const B smallest = PPP_HEADER_LENGTH + PPP_TRAILER_LENGTH;
            headerLength = B(intInRange(par("frameOverhead"), smallest.get(), 1024)) - PPP_TRAILER_LENGTH;
            shaperTimer = new cMessage("shaper");
        }
    }

    // INET leaves the timer of a frame running, and stops the run when it fires.
    void handleCrashOperation(LifecycleOperation *operation) override
    {
        cancelEvent(shaperTimer);
        cancelEvent(endTransmissionEvent);
        delete std::exchange(curTxPacket, nullptr);
        Ppp::handleCrashOperation(operation);
    }

    void handleStopOperation(LifecycleOperation *operation) override { handleCrashOperation(operation); }

    void startTransmitting() override
    {
        takeCharge(*currentTxFrame);
        Ppp::startTransmitting();
    }

    void handleSelfMessage(cMessage *message) override
    {
        if (message == shaperTimer)
            sendIfIdle();
        else
            Ppp::handleSelfMessage(message);
    }

    // A shaper is a token bucket that holds one full frame, as Linux's tbf. A frame stays in the queue until the bucket
    // has its size, and then takes no time to send.
    void processUpperPacket() override
    {
        if (!takesOverShaping()) {
            Ppp::processUpperPacket();
            return;
        }
        const Packet *head = txQueue->canPullPacket(gate(upperLayerInGateId)->getPathStartGate());
        const simtime_t bucketTime = timeToEarn(B(networkInterface->getMtu()));
        const simtime_t cost = timeToEarn(head->getDataLength());
        if (simTime() < bucketEmptyAt + cost) {
            rescheduleAt(bucketEmptyAt + cost, shaperTimer);
            return;
        }
        bucketEmptyAt = std::max(bucketEmptyAt, simTime() - std::max(bucketTime, cost)) + cost;
        Ppp::processUpperPacket();
    }

    void encapsulate(Packet *packet) override
    {
        const auto protocolTag = packet->getTagForUpdate<PacketProtocolTag>();
        const auto header = makeShared<PppHeader>();
        header->setChunkLength(headerLength);
        header->setProtocol(ProtocolGroup::getPppProtocolGroup()->getProtocolNumber(protocolTag->getProtocol()));
        packet->insertAtFront(header);
        packet->insertAtBack(makeShared<PppTrailer>());
        protocolTag->setProtocol(&Protocol::ppp);
    }

  private:
    bool takesOverShaping()
    {
        auto *link = dynamic_cast<IShapeable *>(datarateChannel);
        return link != nullptr && link->handOverShaping();
    }

    simtime_t timeToEarn(b packetLength) const
    {
        const b frame = packetLength + headerLength + PPP_TRAILER_LENGTH;
        return static_cast<double>(frame.get()) / datarateChannel->getNominalDatarate();
    }

    void sendIfIdle()
    {
        if (currentTxFrame == nullptr && canDequeuePacket())
            processUpperPacket();
    }

    B headerLength = PPP_HEADER_LENGTH;
    cMessage *shaperTimer = nullptr;
    /// The bucket holds what the link's rate has earned since then. It starts full.
    simtime_t bucketEmptyAt = -SIMTIME_MAX / 2;
};

Define_Module(FramedPpp);

} // namespace tunnelsim
