#pragma once

#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/ParameterEntry.h"
#include "tunnelsim/common/Timer.h"

#include <list>
#include <optional>

namespace tunnelsim {

/// A module's parameter `schedule`: entries with a time `at`, which counts from its parameter `startAfter`.
class Schedule {
  public:
    explicit Schedule(cSimpleModule& module) : module(module) {}

    /// Refuses a schedule that runs backwards.
    std::vector<ParameterEntry> read(std::vector<std::string> keys) const
    {
        keys.insert(keys.begin(), "at");
        std::vector<ParameterEntry> entries = ParameterEntry::readAll(module.par("schedule"), keys);
        for (size_t index = 1; index < entries.size(); index++)
            if (entries[index].time("at") < entries[index - 1].time("at"))
                entries[index].refuse("the schedule runs backwards: `at` is before that of the entry above");
        return entries;
    }

    /// Actions of the same time run in the order in which they were added.
    void add(simtime_t at, std::function<void()> action)
    {
        timers.emplace_back(module, "schedule", std::move(action));
        times.push_back(at);
    }

    void start()
    {
        milestone.await(&module, [this] {
            auto at = times.begin();
            for (Timer& timer : timers)
                timer.setAfter(*at++);
        });
    }

  private:
    cSimpleModule& module;
    Milestone milestone;
    std::list<Timer> timers;
    std::vector<simtime_t> times;
};

/// SIMTIME_MAX is never.
inline simtime_t later(simtime_t time, simtime_t delay)
{
    return delay >= SIMTIME_MAX - time ? SIMTIME_MAX : time + delay;
}

} // namespace tunnelsim
