#pragma once

#include "tunnelsim/common/Inet.h"

#include <climits>
#include <functional>

namespace tunnelsim {

/// Runs a function after all other events of its time.
class Check : public cEvent {
  public:
    static void scheduleAt(simtime_t time, std::function<void()> action)
    {
        auto *check = new Check(std::move(action));
        check->setArrivalTime(time);
        check->setSchedulingPriority(SHRT_MAX);
        getSimulation()->insertEvent(check);
    }

    cEvent *dup() const override { return new Check(action); }
    cObject *getTargetObject() const override { return nullptr; }

    void execute() override
    {
        const std::function<void()> due = std::move(action);
        delete this;
        due();
    }

  private:
    explicit Check(std::function<void()> action) : cEvent("the ledger looks"), action(std::move(action)) {}

    std::function<void()> action;
};

} // namespace tunnelsim
