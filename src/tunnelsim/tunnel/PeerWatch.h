#pragma once

#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/common/Schedule.h"

namespace tunnelsim {

/// Finds out that a server is gone: it probes after each `probeInterval` of silence, and gives up after `silenceLimit`.
class PeerWatch {
  public:
    PeerWatch(cSimpleModule& module, std::function<void()> probe, std::function<void()> giveUp)
        : interval(positiveTimeParameter(module.par("probeInterval"))),
          limit(positiveTimeParameter(module.par("silenceLimit"))), probe(std::move(probe)), giveUp(std::move(giveUp)),
          timer(module, "silence", [this] { check(); })
    {
        if (limit != SIMTIME_MAX && limit <= interval)
            refuse(module.par("silenceLimit"), "must be above probeInterval, or an idle tunnel would give up");
    }

    void start()
    {
        heardAt = probedAt = simTime();
        timer.setAfter(interval);
    }

    void stop() { timer.cancel(); }
    // The timer stays where it is, and finds nothing due.
    void onHeard() { heardAt = simTime(); }

  private:
    void check()
    {
        if (simTime() - heardAt >= limit) {
            giveUp();
            return;
        }
        if (simTime() - std::max(heardAt, probedAt) >= interval) {
            probedAt = simTime();
            probe();
        }
        timer.setAfter(std::min(std::max(heardAt, probedAt) + interval, later(heardAt, limit)) - simTime());
    }

    const simtime_t interval;
    const simtime_t limit;
    std::function<void()> probe;
    std::function<void()> giveUp;
    Timer timer;
    simtime_t heardAt;
    simtime_t probedAt;
};

} // namespace tunnelsim
