#include "tunnelsim/common/Handovers.h"

namespace tunnelsim {

bool HopWatch::ask()
{
    cConfiguration *configuration = getEnvir()->getConfig();
    return getEnvir()->isGUI() || getEnvir()->isLoggingEnabled() ||
           getSimulation()->getFingerprintCalculator() != nullptr ||
           configuration->getAsBool(cConfigOption::get("record-eventlog"));
}

bool Handovers::add(cMessage *message, int receiverId, int gateId)
{
    if (!isCollecting || message->getSchedulingPriority() != 0)
        return false;
    const cEvent *next = getSimulation()->getFES()->peekFirst();
    if (next != nullptr && next->getArrivalTime() == simTime() && next->getSchedulingPriority() <= 0)
        return false;
    message->setArrival(receiverId, gateId, simTime());
    waiting.push_back(message);
    return true;
}

void Handovers::handleAll()
{
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (size_t i = 0; i < waiting.size(); i++)
        if (cEvent *handover = waiting[i]; !handover->isStale()) {
            waiting[i] = nullptr;
            handover->execute();
        }
}

// Messages are left if their receiver has gone, or the run has ended in the middle of the event.
Handovers::Collecting::~Collecting()
{
    isCollecting = false;
    for (cMessage *message : waiting)
        if (message != nullptr) {
            const cContextSwitcher context(message->getSenderModule());
            delete message;
        }
    waiting.clear();
}

} // namespace tunnelsim
