#include "tunnelsim/cpu/Thread.h"

#include "tunnelsim/cpu/Scheduler.h"

namespace tunnelsim {

Thread::Thread(const Machine& machine, bool isKernel)
    : isKernel(isKernel), machine(machine),
      sleepTimer(machine.module, "interrupt", [this] { this->machine.scheduler.wake(*this); })
{
}

void Thread::spend(simtime_t time)
{
    // INET takes events to pass on what an action began. Its cost still comes before the jobs that were waiting.
    const bool endsAction = !actionStart && machine.scheduler.lastActor() == this && !jobs.empty() &&
                            jobs.front().kind == Job::Kind::Compute;
    (endsAction ? jobs.front() : openJob()).time += time;
    machine.scheduler.wake(*this);
}

void Thread::spendOnSystemCalls(int calls, int64_t bytesCopied)
{
    const simtime_t cost =
        machine.costs.systemCall * calls + machine.costs.copyPerByte * static_cast<double>(bytesCopied);
    // A carrier needs an event to hand over the next message. After a free call the reader would sleep, and lose its
    // core.
    spend(std::max(cost, SimTime::fromRaw(1)));
}

void Thread::spendOnAlgorithm(const std::string& algorithm, int64_t bytes)
{
    const auto cost = machine.costs.algorithms.find(algorithm);
    if (cost == machine.costs.algorithms.end())
        throw cRuntimeError("%s.algorithms has no cost for %s, which a peer has chosen",
                            machine.module.getFullPath().c_str(), algorithm.c_str());
    const simtime_t inSoftware = cost->second.of(bytes);
    const simtime_t intoKernel = isKernel ? SIMTIME_ZERO : machine.costs.systemCall;
    const std::optional<Accelerator::Offload> offload =
        machine.accelerator != nullptr ? machine.accelerator->offload(algorithm, bytes, inSoftware - intoKernel)
                                       : std::nullopt;
    if (!offload) {
        spend(inSoftware);
        return;
    }
    openJob().time += intoKernel + offload->setup;
    add({Job::Kind::Submit, offload->onEngine});
    add({offload->polls ? Job::Kind::Poll : Job::Kind::Sleep, SIMTIME_ZERO});
    add({Job::Kind::Compute, offload->afterwards});
    machine.scheduler.wake(*this);
}

void Thread::then(std::function<void()> action)
{
    openJob().action = std::move(action);
    machine.scheduler.wake(*this);
}

void Thread::whenFree(std::function<void()> action)
{
    if (jobs.empty() && !actionStart)
        then(std::move(action));
    else
        waiters.push_back(std::move(action));
}

// Costs gather in one job until something has to happen, so that they take one event.
Thread::Job& Thread::openJob()
{
    if (!isFree()) {
        Job& last = *std::prev(actionStart ? firstWaiting : jobs.end());
        if (last.kind == Job::Kind::Compute && !last.action)
            return last;
    }
    const bool hasSlept = !isKernel && jobs.empty() && lastRanAt < simTime();
    return add({Job::Kind::Compute, hasSlept ? machine.costs.wakeUp : SIMTIME_ZERO});
}

Thread::Job& Thread::add(Job job)
{
    return *jobs.insert(actionStart ? firstWaiting : jobs.end(), std::move(job));
}

simtime_t Thread::timeNeeded() const
{
    switch (jobs.front().kind) {
    case Job::Kind::Compute: return jobs.front().time;
    case Job::Kind::Poll: return std::max(offloadDoneAt - simTime(), SIMTIME_ZERO);
    default: return SIMTIME_ZERO;
    }
}

void Thread::run(simtime_t time)
{
    served += time;
    lastRanAt = simTime();
    if (jobs.front().kind == Job::Kind::Compute)
        jobs.front().time -= time;
}

void Thread::finishJobs()
{
    while (jobs.empty() ? !waiters.empty() : isRunnable() && timeNeeded() == 0) {
        Job job;
        if (jobs.empty()) {
            job.action = std::move(waiters.front());
            waiters.pop_front();
        }
        else {
            job = std::move(jobs.front());
            jobs.pop_front();
        }
        if (job.kind == Job::Kind::Submit)
            offloadDoneAt = machine.accelerator->submit(job.time);
        else if (job.kind == Job::Kind::Sleep)
            sleepTimer.setAfter(offloadDoneAt - simTime());
        else if (job.action)
            act(job.action);
    }
}

void Thread::act(const std::function<void()>& action)
{
    machine.scheduler.noteAction(*this);
    actionStart = jobs.size();
    firstWaiting = jobs.begin();
    action();
    actionStart.reset();
}

} // namespace tunnelsim
