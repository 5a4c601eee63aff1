#include "tunnelsim/tunnel/TunQueue.h"

#include <inet/common/Simsignals.h>

namespace tunnelsim {

Define_Module(TunQueue);

TunQueue *TunQueue::create(cModule& owner, IReader& reader, const char *kind, int capacity)
{
    auto *txQueue =
        check_and_cast<TunQueue *>(cModuleType::get("tunnelsim.tunnel.TunQueue")->create("txQueue", &owner));
    txQueue->par("kind") = kind;
    txQueue->par("capacity") = capacity;
    txQueue->finalizeParameters();
    txQueue->buildInside();

    cModule *module = txQueue->getSubmodule("qdisc");
    txQueue->qdisc = dynamic_cast<queueing::IPacketQueue *>(module);
    if (txQueue->qdisc == nullptr)
        throw cRuntimeError("%s.qdisc.typename must name a queue that holds packets, such as \"DropTailQueue\"",
                            txQueue->getFullPath().c_str());
    txQueue->queueIn = module->gate("in");
    txQueue->queueOut = module->gate("out");
    txQueue->reader = &reader;
    // The parts of a compound queue emit their own drops, and those pass here too.
    txQueue->subscribe(packetDroppedSignal, txQueue);
    return txQueue;
}

void TunQueue::push(Packet *packet)
{
    // A queue that cannot drop expects its producer to wait, which the host's IP does not do.
    if (!qdisc->canPushPacket(packet, queueIn)) {
        PacketDropDetails details;
        details.setReason(QUEUE_OVERFLOW);
        emit(packetDroppedSignal, packet, &details);
        delete packet;
        return;
    }
    isCallingQueue = true;
    qdisc->pushPacket(packet, queueIn);
    isCallingQueue = false;
}

std::unique_ptr<Packet> TunQueue::pull()
{
    isCallingQueue = true;
    std::unique_ptr<Packet> packet(qdisc->dequeuePacket());
    isCallingQueue = false;
    return packet;
}

std::string TunQueue::describeLength() const
{
    const int capacity = qdisc->getMaxNumPackets();
    return std::to_string(length()) + (capacity >= 0 ? "/" + std::to_string(capacity) : "");
}

void TunQueue::handleCanPullPacketChanged(const cGate * /*gate*/)
{
    if (!isCallingQueue)
        reader->onQueueReleased();
}

void TunQueue::receiveSignal(cComponent * /*source*/, simsignal_t /*signal*/, cObject * /*packet*/,
                             cObject * /*details*/)
{
    reader->onQueueDrop();
}

} // namespace tunnelsim
