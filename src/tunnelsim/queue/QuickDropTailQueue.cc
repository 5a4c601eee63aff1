#include "tunnelsim/queue/QuickDropTailQueue.h"

#include "tunnelsim/common/Handovers.h"

#include <inet/common/Simsignals.h>

namespace tunnelsim {

Define_Module(QuickDropTailQueue);

bool QuickDropTailQueue::isWatched() const
{
    return !Handovers::areInUse() || buffer != nullptr || mayHaveListeners(packetPushStartedSignal) ||
           mayHaveListeners(packetPushEndedSignal) || mayHaveListeners(packetPulledSignal);
}

void QuickDropTailQueue::pushPacket(Packet *packet, const cGate *gate)
{
    if (isWatched()) {
        PacketQueue::pushPacket(packet, gate);
        return;
    }
    const cContextSwitcher context(this);
    take(packet);
    queue.insert(packet);
    if (isOverloaded())
        PacketQueue::pushPacket(static_cast<Packet *>(queue.remove(packet)), gate);
    else if (collector != nullptr)
        collector.handleCanPullPacketChanged();
}

Packet *QuickDropTailQueue::pullPacket(const cGate *gate)
{
    // INET's measurements of a flow's times are region tags.
    if (isWatched() || static_cast<Packet *>(queue.front())->getNumRegionTags() > 0)
        return PacketQueue::pullPacket(gate);
    const cContextSwitcher context(this);
    return static_cast<Packet *>(queue.pop());
}

} // namespace tunnelsim
