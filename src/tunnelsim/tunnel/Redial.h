#pragma once

#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/common/Timer.h"

namespace tunnelsim {

/// When a client connects again, by its module's `connectsAgain`, `retryDelay` and `maxRetryDelay`. As in OpenVPN, the
/// delay doubles from the fifth failed attempt on.
class Redial {
  public:
    Redial(cSimpleModule& module, const std::function<void()>& connect)
        : module(module), timer(module, "connect again", [this, connect] {
              attempts++;
              connect();
          })
    {
        if (isWanted())
            doubleInRange(module.par("maxRetryDelay"), doubleInRange(module.par("retryDelay"), 1e-3, 1e5), 1e5);
    }

    void onOpened() { attempts = 0; }
    /// The host has gone down, or has come back with a new process.
    void reset()
    {
        timer.cancel();
        attempts = 0;
    }

    void onEnded()
    {
        if (!isWanted())
            return;
        constexpr int UNDELAYED_ATTEMPTS = 4;
        const double doubled =
            std::ldexp(module.par("retryDelay").doubleValue(), std::max(attempts - UNDELAYED_ATTEMPTS, 0));
        const double delay = std::min(doubled, module.par("maxRetryDelay").doubleValue());
        EV_INFO << "The client connects again in " << delay << " s.\n";
        timer.setAfter(delay);
    }

    bool isWanted() const
    {
        return module.par("connectsAgain").boolValue() && module.par("role").stdstringValue() == "client";
    }

  private:
    cSimpleModule& module;
    Timer timer;
    /// Since the last one that succeeded.
    int attempts = 0;
};

} // namespace tunnelsim
