#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/ICpu.h"
#include "tunnelsim/cpu/Accelerator.h"

#include <deque>
#include <list>

namespace tunnelsim {

class Scheduler;

/// The jobs that one process or the kernel has before it.
class Thread : public IThread {
  public:
    /// What all threads of a host share.
    struct Machine {
        cSimpleModule& module;
        Scheduler& scheduler;
        const Costs& costs;
        /// May be null.
        Accelerator *accelerator;
    };

    Thread(const Machine& machine, bool isKernel);

    void spend(simtime_t time);
    void spendOnSystemCalls(int calls, int64_t bytesCopied) override;
    void spendOnAlgorithm(const std::string& algorithm, int64_t bytes) override;
    void then(std::function<void()> action) override;
    bool isBusy() const override { return !jobs.empty(); }

    /// Whether it can take on more: it has nothing to do, or is in an action that has cost nothing yet.
    bool isFree() const { return actionStart ? *actionStart == jobs.size() : jobs.empty(); }
    /// Those who wait take turns, as the sockets of a select() loop do.
    void whenFree(std::function<void()> action);

    // For the scheduler.
    bool isRunnable() const { return !jobs.empty() && !sleepTimer.isSet(); }
    /// Of the first job, on a core.
    simtime_t timeNeeded() const;
    void run(simtime_t time);
    /// Acts on the jobs that need no more time.
    void finishJobs();

    const bool isKernel;
    /// Its time on a core, as the scheduler counts it.
    simtime_t served;

  private:
    struct Job {
        enum class Kind { Compute, Submit, Poll, Sleep };

        Kind kind = Kind::Compute;
        /// What is left to compute, or what the accelerator needs.
        simtime_t time;
        std::function<void()> action{};
    };

    Job& openJob();
    Job& add(Job job);
    void act(const std::function<void()>& action);

    Machine machine;
    std::list<Job> jobs;
    /// During an action: how many jobs were waiting when it began, and the first of them.
    std::optional<size_t> actionStart;
    std::list<Job>::iterator firstWaiting;
    std::deque<std::function<void()>> waiters;
    simtime_t offloadDoneAt;
    simtime_t lastRanAt = -1;
    Timer sleepTimer;
};

} // namespace tunnelsim
