#pragma once

#include "tunnelsim/cpu/Thread.h"

namespace tunnelsim {

/// Gives cores to threads. A free core goes to the waiting thread that has had least, which keeps it for a time slice
/// unless it sleeps first. The kernel's thread interrupts a process when it wakes, and then takes turns like the rest.
class Scheduler {
  public:
    struct Usage {
        simtime_t all;
        simtime_t kernel;
        /// When a core last ran.
        simtime_t until;
    };

    Scheduler(cSimpleModule& module, int coreCount, simtime_t timeSlice);

    /// The thread may have something to do now.
    void wake(Thread& thread);
    void noteAction(Thread& thread);
    /// The thread that has acted at this instant, or null.
    Thread *lastActor() const { return lastActionAt == simTime() ? actor : nullptr; }
    /// The cores' time up to now.
    Usage usage() const;
    bool areAllCoresBusy() const { return busyCores == static_cast<int>(cores.size()); }

  private:
    struct Core {
        explicit Core(Scheduler& owner) : timer(owner.module, "core", [this, &owner] { owner.onTimer(*this); }) {}

        Thread *thread = nullptr;
        simtime_t since;
        /// When the thread got the core.
        simtime_t takenAt;
        Timer timer;
    };

    void onTimer(Core& core);
    void account(Core& core);
    void assign(Core& core, Thread *thread);
    Thread *takeLeastServed();
    bool holdsOrAwaitsCore(const Thread& thread) const;

    cSimpleModule& module;
    simtime_t timeSlice;
    std::deque<Core> cores;
    std::vector<Thread *> waiting;
    /// How much the threads that compete have been served. It never falls.
    simtime_t level;
    int busyCores = 0;
    Usage used;
    Thread *actor = nullptr;
    simtime_t lastActionAt;
};

} // namespace tunnelsim
