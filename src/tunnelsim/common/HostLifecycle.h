#pragma once

#include "tunnelsim/common/Inet.h"

#include <inet/common/lifecycle/ILifecycle.h>

namespace tunnelsim {

/// The failure of a connection that its own host has lost.
constexpr const char *HOST_DOWN = "the host went down";

/// Lets a module take part in INET's shutdown, crash and start-up of its host.
class HostLifecycle : public ILifecycle {
  public:
    bool handleOperationStage(LifecycleOperation *operation, IDoneCallback *done) final;

  protected:
    /// A shutdown begins, and the network still works. Returns true to hold it up until `done` is invoked.
    virtual bool delaysShutdown(IDoneCallback * /*done*/) { return false; }
    /// The host has crashed, or has shut down as far as its transports. All sockets are gone.
    virtual void onHostDown() {}
    /// The host has started again, with its interfaces and transports.
    virtual void onHostUp() {}
};

/// One of INET's protocols that drops what it gets while its host is down. INET would stop the run.
template <typename Base> class QuietWhenDown : public Base {
  protected:
    void handleMessageWhenDown(cMessage *message) override
    {
        if (message->isSelfMessage())
            Base::handleMessageWhenDown(message);
        else
            delete message;
    }
};

} // namespace tunnelsim
