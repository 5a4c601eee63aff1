#include "tunnelsim/tunnel/ForwardingLoop.h"

namespace tunnelsim {

ForwardingLoop::ForwardingLoop(cSimpleModule& module, IProgram& program)
    : module(module), program(program), turn(new cMessage("turn"))
{
    // A turn comes after the other events of its instant, which are the kernel's.
    turn->setSchedulingPriority(1);
}

ForwardingLoop::~ForwardingLoop()
{
    module.cancelAndDelete(turn);
}

void ForwardingLoop::onReceived(const ChunkPtr& ipPacket)
{
    received.push_back(ipPacket);
    scheduleTurn();
}

void ForwardingLoop::onReaderBlocked(bool isBlocked)
{
    isMidMessage = isBlocked;
    scheduleTurn();
}

void ForwardingLoop::wake()
{
    if (!isAsleep && !turn->isScheduled() && program.canForward())
        scheduleTurn();
}

void ForwardingLoop::stop()
{
    for (; !received.empty(); received.pop_front())
        program.deliver(received.front());
    isMidMessage = isAsleep = false;
    module.cancelEvent(turn);
}

bool ForwardingLoop::run(const cMessage *message)
{
    if (message != turn)
        return false;
    if (!isAsleep)
        forwardsThisTurn = program.canForward();
    isAsleep = received.empty() && isMidMessage;
    if (isAsleep)
        return true;
    if (!received.empty()) {
        program.deliver(received.front());
        received.pop_front();
    }
    if (forwardsThisTurn)
        program.forwardOne();
    if (!received.empty() || isMidMessage)
        scheduleTurn();
    else
        wake();
    return true;
}

void ForwardingLoop::scheduleTurn()
{
    if (turn->isScheduled())
        return;
    const cContextSwitcher context(&module);
    module.scheduleAt(simTime(), turn);
}

} // namespace tunnelsim
