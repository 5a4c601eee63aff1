#include "tunnelsim/tunnel/ForwardingLoop.h"

#include "tunnelsim/common/EventOrder.h"

namespace tunnelsim {

ForwardingLoop::ForwardingLoop(cSimpleModule& module, IEndpoint& endpoint)
    : module(module), endpoint(endpoint), turn(new cMessage("turn"))
{
}

ForwardingLoop::~ForwardingLoop()
{
    module.cancelAndDelete(turn);
}

void ForwardingLoop::onReceived(const ChunkPtr& ipPacket)
{
    received.push_back(ipPacket);
    scheduleTurn(WOKEN_PRIORITY);
}

void ForwardingLoop::onReaderBlocked(bool isBlocked)
{
    isMidMessage = isBlocked;
    scheduleTurn(WOKEN_PRIORITY);
}

void ForwardingLoop::wake()
{
    if (!isAsleep && !turn->isScheduled() && endpoint.canForward())
        scheduleTurn(WOKEN_PRIORITY);
}

void ForwardingLoop::stop()
{
    for (; !received.empty(); received.pop_front())
        endpoint.deliver(received.front());
    isMidMessage = isAsleep = false;
    module.cancelEvent(turn);
}

bool ForwardingLoop::run(cMessage *message)
{
    if (message != turn)
        return false;
    if (!isAsleep)
        forwardsThisTurn = endpoint.canForward();
    isAsleep = received.empty() && isMidMessage;
    if (isAsleep)
        return true;
    if (!received.empty()) {
        endpoint.deliver(received.front());
        received.pop_front();
    }
    if (forwardsThisTurn)
        endpoint.forwardOne();
    if (!received.empty() || isMidMessage || endpoint.canForward())
        scheduleTurn(RUNNING_PRIORITY);
    return true;
}

void ForwardingLoop::scheduleTurn(short priority)
{
    if (turn->isScheduled())
        return;
    const cContextSwitcher context(&module);
    turn->setSchedulingPriority(priority);
    module.scheduleAt(std::max(simTime(), endpoint.busyUntil()), turn);
}

} // namespace tunnelsim
