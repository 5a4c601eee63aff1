#include "tunnelsim/common/Handovers.h"

namespace tunnelsim {

bool HopWatch::ask()
{
    cConfiguration *configuration = getEnvir()->getConfig();
    return getEnvir()->isGUI() || getEnvir()->isLoggingEnabled() ||
           getSimulation()->getFingerprintCalculator() != nullptr ||
           configuration->getAsBool(cConfigOption::get("record-eventlog"));
}

bool Handovers::add(cMessage *message, cGate& arrivalGate)
{
    if (!isCollecting || message->getSchedulingPriority() != 0)
        return false;
    const cEvent *next = getSimulation()->getFES()->peekFirst();
    if (next != nullptr && next->getArrivalTime() == simTime() && next->getSchedulingPriority() <= 0)
        return false;
    message->setArrival(arrivalGate.getOwnerModule()->getId(), arrivalGate.getId(), simTime());
    waiting.push_back(message);
    return true;
}

void Handovers::handleAll()
{
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (size_t i = 0; i < waiting.size(); i++)
        static_cast<cEvent *>(std::exchange(waiting[i], nullptr))->execute();
}

// A TCP connection that deletes itself may have sent a last segment.
void Handovers::deleteModuleOf(const cDeleteModuleException& end)
{
    getSimulation()->setGlobalContext();
    end.getModuleToDelete()->deleteModule();
}

// Messages are left only if the run has ended in the middle of the event.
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
