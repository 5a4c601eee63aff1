#include "tunnelsim/tunnel/ForwardingLoop.h"

namespace tunnelsim {

namespace {
// Among the events of one instant the kernel's come first. A program then runs until it has to wait, as on one core.
constexpr short RUNNING_PRIORITY = 1;
constexpr short WOKEN_PRIORITY = 2;
} // namespace

ForwardingLoop::ForwardingLoop(cSimpleModule& module, IProgram& program)
    : module(module), program(program), turn(new cMessage("turn"))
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
    if (!isAsleep && !turn->isScheduled() && program.canForward())
        scheduleTurn(WOKEN_PRIORITY);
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
    if (!received.empty() || isMidMessage || program.canForward())
        scheduleTurn(RUNNING_PRIORITY);
    return true;
}

void ForwardingLoop::scheduleTurn(short priority)
{
    if (turn->isScheduled())
        return;
    const cContextSwitcher context(&module);
    turn->setSchedulingPriority(priority);
    module.scheduleAt(std::max(simTime(), program.busyUntil()), turn);
}

} // namespace tunnelsim
