#include "tunnelsim/cpu/Scheduler.h"

#include <algorithm>

namespace tunnelsim {

namespace {
const simsignal_t BUSY_CORES_SIGNAL = cComponent::registerSignal("busyCores");

bool isLessServed(const Thread *one, const Thread *other)
{
    return one->served < other->served;
}
} // namespace

Scheduler::Scheduler(cSimpleModule& module, int coreCount, simtime_t timeSlice) : module(module), timeSlice(timeSlice)
{
    for (int index = 0; index < coreCount; index++)
        cores.emplace_back(*this);
}

bool Scheduler::holdsOrAwaitsCore(const Thread& thread) const
{
    return std::any_of(cores.begin(), cores.end(), [&](const Core& core) { return core.thread == &thread; }) ||
           std::find(waiting.begin(), waiting.end(), &thread) != waiting.end();
}

void Scheduler::wake(Thread& thread)
{
    if (!thread.isRunnable() || holdsOrAwaitsCore(thread))
        return;
    // One that has slept gets no credit beyond a slice, and none keeps a lead that it won on a core of its own.
    thread.served =
        thread.isKernel ? level - timeSlice : std::clamp(thread.served, level - timeSlice, level + timeSlice);
    auto core = std::find_if(cores.begin(), cores.end(), [](const Core& other) { return other.thread == nullptr; });
    if (core == cores.end() && thread.isKernel && cores.front().timer.isSet()) {
        core = cores.begin();
        account(*core);
        waiting.push_back(core->thread);
    }
    if (core == cores.end())
        waiting.push_back(&thread);
    else
        assign(*core, &thread);
}

void Scheduler::onTimer(Core& core)
{
    Thread *thread = core.thread;
    account(core);
    thread->finishJobs();
    const auto hasHadLess = [&](const Thread *other) { return isLessServed(other, thread); };
    const bool mustYield =
        simTime() - core.takenAt >= timeSlice && std::any_of(waiting.begin(), waiting.end(), hasHadLess);
    if (thread->isRunnable() && !mustYield) {
        assign(core, thread);
        return;
    }
    if (thread->isRunnable())
        waiting.push_back(thread);
    assign(core, takeLeastServed());
}

void Scheduler::account(Core& core)
{
    const simtime_t time = simTime() - core.since;
    core.thread->run(time);
    used.all += time;
    used.kernel += core.thread->isKernel ? time : SIMTIME_ZERO;
    used.until = core.since = simTime();
}

void Scheduler::assign(Core& core, Thread *thread)
{
    if ((core.thread == nullptr) != (thread == nullptr))
        module.emit(BUSY_CORES_SIGNAL, busyCores += thread != nullptr ? 1 : -1);
    if (core.thread != thread)
        core.takenAt = simTime();
    core.thread = thread;
    if (thread == nullptr)
        return;
    core.since = simTime();
    core.timer.setAfter(std::min(thread->timeNeeded(), timeSlice));
    simtime_t least = thread->served;
    for (const Thread *other : waiting)
        least = std::min(least, other->served);
    level = std::max(level, least);
}

Thread *Scheduler::takeLeastServed()
{
    if (waiting.empty())
        return nullptr;
    const auto least = std::min_element(waiting.begin(), waiting.end(), isLessServed);
    Thread *thread = *least;
    waiting.erase(least);
    return thread;
}

void Scheduler::noteAction(Thread& thread)
{
    actor = &thread;
    lastActionAt = simTime();
}

Scheduler::Usage Scheduler::usage() const
{
    Usage total = used;
    for (const Core& core : cores) {
        if (core.thread == nullptr)
            continue;
        total.all += simTime() - core.since;
        total.kernel += core.thread->isKernel ? simTime() - core.since : SIMTIME_ZERO;
        total.until = simTime();
    }
    return total;
}

} // namespace tunnelsim
