#pragma once

#include "tunnelsim/common/Inet.h"

#include <functional>

namespace tunnelsim {

/// Emitted when a module reaches the point that others wait for: a tunnel is up, a transfer has begun or arrived.
simsignal_t readySignal();

/// Waits for the first `ready` signal from each module that a component's `startAfter` parameter names, or from one
/// of its submodules. How long a tunnel takes to come up is a result, so what follows cannot have a fixed time.
class Milestone : public cListener {
  public:
    /// An empty `startAfter` is the start of the run: `action` runs at once.
    void await(cComponent *waiter, std::function<void()> action, const char *parameter = "startAfter");

    void receiveSignal(cComponent *source, simsignal_t signal, bool value, cObject *details) override;
    using cListener::receiveSignal;

  private:
    std::function<void()> pendingAction;
    std::vector<const cModule *> awaited;
};

/// Schedules `timer` for the module's `startTime`, counted from its `startAfter` milestone, at which the module emits
/// `released`.
void scheduleAtStartTime(cSimpleModule *module, Milestone& milestone, cMessage *timer);

} // namespace tunnelsim
