#include "tunnelsim/common/Milestone.h"

#include "tunnelsim/common/Parameters.h"

#include <utility>

namespace tunnelsim {

namespace {
bool announcesReady(cModule *module)
{
    if (module->getProperties()->get("signal", "ready") != nullptr)
        return true;
    for (cModule::SubmoduleIterator it(module); !it.end(); ++it)
        if (announcesReady(*it))
            return true;
    return false;
}
} // namespace

simsignal_t readySignal()
{
    static const simsignal_t signal = cComponent::registerSignal("ready");
    return signal;
}

void Milestone::await(cComponent *waiter, std::function<void()> action, const char *parameter)
{
    const cPar& path = waiter->par(parameter);
    for (const std::string& word : cStringTokenizer(path.stringValue()).asVector()) {
        cModule *module = waiter->findModuleByPath(word.c_str());
        if (module == nullptr || !announcesReady(module))
            refuse(path, "must be empty, or the path of a module that emits the `ready` signal, such as a tunnel");
        if (!module->isSubscribed(readySignal(), this))
            module->subscribe(readySignal(), this);
        awaited.push_back(module);
    }
    if (awaited.empty())
        action();
    else
        pendingAction = std::move(action);
}

void Milestone::receiveSignal(cComponent *source, simsignal_t /*signal*/, bool /*value*/, cObject * /*details*/)
{
    for (const cComponent *ready = source; ready != nullptr; ready = ready->getParentModule())
        awaited.erase(std::remove(awaited.begin(), awaited.end(), ready), awaited.end());
    if (pendingAction && awaited.empty())
        std::exchange(pendingAction, nullptr)();
}

void scheduleAtStartTime(cSimpleModule *module, Milestone& milestone, cMessage *timer)
{
    const simtime_t delay = timeParameter(module->par("startTime"));
    milestone.await(module, [=] {
        const cContextSwitcher context(module);
        static const simsignal_t releasedSignal = cComponent::registerSignal("released");
        module->emit(releasedSignal, true);
        if (delay != SIMTIME_MAX)
            module->scheduleAfter(delay, timer);
    });
}

} // namespace tunnelsim
