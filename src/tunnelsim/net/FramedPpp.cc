#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/PacketContent.h"
#include "tunnelsim/common/PacketSeries.h"
#include "tunnelsim/common/SendAccount.h"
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
        Ppp::handleCrashOperation(operation);
    }

    void handleStopOperation(LifecycleOperation *operation) override { handleCrashOperation(operation); }

    // INET copies each frame twice, and so has to copy its chunks to add the header.
    void startTransmitting() override
    {
        takeCharge(*currentTxFrame);
        encapsulate(currentTxFrame);
        Packet *frame = currentTxFrame->dup();
        EV_INFO << "Transmission of " << frame << " started.\n";
        emit(transmissionStateChangedSignal, 1L);
        emit(packetSentToLowerSignal, frame);
        if (sendRawBytes) {
            const auto bytes = frame->peekDataAsBytes();
            frame->eraseAll();
            frame->insertAtFront(bytes);
        }
        send(frame, SendOptions().transmissionId(currentTxFrame->getId()), physOutGate);
        scheduleAt(datarateChannel->getTransmissionFinishTime(), endTransmissionEvent);
        numSent++;
    }

    // INET cuts short the frame that is under way, but would go on waiting for its end.
    void refreshOutGateConnection(bool isConnected) override
    {
        if (!isConnected && endTransmissionEvent->isScheduled())
            curTxPacket = std::exchange(currentTxFrame, nullptr);
        Ppp::refreshOutGateConnection(isConnected);
    }

    void handleSelfMessage(cMessage *message) override
    {
        if (message == endTransmissionEvent) {
            emit(transmissionEndedSignal, currentTxFrame);
            deleteCurrentTxFrame();
            emit(transmissionStateChangedSignal, 0L);
        }
        sendIfIdle();
    }

    void handleLowerPacket(Packet *frame) override
    {
        const PppHeader *header = frontChunkOf<PppHeader>(*frame);
        if (header == nullptr || frame->hasBitError()) {
            Ppp::handleLowerPacket(frame);
            return;
        }
        EV_INFO << "Received " << frame << " from network.\n";
        emit(receptionEndedSignal, frame);
        emit(rxPkOkSignal, frame);
        frame->setFrontOffset(frame->getFrontOffset() + header->getChunkLength());
        frame->setBackOffset(frame->getBackOffset() - PPP_TRAILER_LENGTH);
        const PacketSeries& arrivals = arrivalsOf(header->getProtocol());
        arrivals.label(*frame);
        numRcvdOK++;
        emit(packetSentToUpperSignal, frame);
        arrivals.sendLabelled(frame);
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
        const Framing& framing = framingOf(*packet->getTag<PacketProtocolTag>()->getProtocol());
        prependChunk(*packet, framing.header);
        appendChunk(*packet, framing.trailer);
        packet->getTags() = framing.tags;
    }

  private:
    /// What all frames of a protocol share.
    struct Framing {
        Ptr<PppHeader> header = makeShared<PppHeader>();
        Ptr<PppTrailer> trailer = makeShared<PppTrailer>();
        SharingTagSet tags;
    };

    const Framing& framingOf(const Protocol& protocol)
    {
        const auto [entry, isNew] = framings.try_emplace(&protocol);
        Framing& framing = entry->second;
        if (isNew) {
            framing.header->setChunkLength(headerLength);
            framing.header->setProtocol(ProtocolGroup::getPppProtocolGroup()->getProtocolNumber(&protocol));
            framing.tags.addTag<PacketProtocolTag>()->setProtocol(&Protocol::ppp);
        }
        return framing;
    }

    const PacketSeries& arrivalsOf(int protocolNumber)
    {
        if (const auto known = arrivalsByProtocol.find(protocolNumber); known != arrivalsByProtocol.end())
            return known->second;
        const Protocol& protocol = *ProtocolGroup::getPppProtocolGroup()->getProtocol(protocolNumber);
        const PacketSeries arrivals = arrivalsOn(*networkInterface, protocol, gate(upperLayerOutGateId));
        return arrivalsByProtocol.emplace(protocolNumber, arrivals).first->second;
    }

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
    std::map<const Protocol *, Framing> framings;
    std::map<int, PacketSeries> arrivalsByProtocol;
    cMessage *shaperTimer = nullptr;
    /// The bucket holds what the link's rate has earned since then. It starts full.
    simtime_t bucketEmptyAt = -SIMTIME_MAX / 2;
};

Define_Module(FramedPpp);

} // namespace tunnelsim
