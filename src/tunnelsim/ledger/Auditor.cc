#include "tunnelsim/ledger/Applications.h"
#include "tunnelsim/ledger/Check.h"
#include "tunnelsim/ledger/Columns.h"
#include "tunnelsim/ledger/Detours.h"
#include "tunnelsim/ledger/StockApplications.h"
#include "tunnelsim/ledger/Timeline.h"
#include "tunnelsim/ledger/Verdict.h"

namespace tunnelsim {

namespace {

/// Follows each run that has one of tunnelsim's modules. It is no module itself, so that a user's own network needs
/// to add nothing.
class Auditor : public cISimulationLifecycleListener {
  private:
    void lifecycleEvent(SimulationLifecycleEventType event, cObject * /*details*/) override
    {
        if (event == LF_POST_NETWORK_SETUP && containsTunnelsim(network()))
            follow();
        else if (event == LF_POST_NETWORK_INITIALIZE && stock)
            begin();
        else if (event == LF_POST_NETWORK_FINISH && stock)
            conclude();
        else if (event == LF_PRE_NETWORK_DELETE && timeline) {
            const cContextSwitcher context(&network());
            timeline.reset();
        }
        else if (event == LF_POST_NETWORK_DELETE) {
            stock.reset();
            pings.reset();
        }
    }

    static cModule& network() { return *getSimulation()->getSystemModule(); }

    /// Negative if there is none.
    static simtime_t timeLimit()
    {
        return getEnvir()->getConfig()->getAsDouble(cConfigOption::get("sim-time-limit"), -1);
    }

    void follow()
    {
        stock.emplace(Ledger::get(), network());
        pings.emplace();
        for (cModule *application : applicationsIn(network()))
            if (application->isSimple() && application->getProperties()->get("statistic", "rtt") != nullptr)
                pings->follow(*application);
    }

    void begin()
    {
        refuseDetours(Ledger::get(), network());
        hasEndedRun = false;
        timeline = Timeline::ifWanted(Ledger::get());
        if (timeLimit() < 0)
            Check::scheduleAt(PATIENCE_S, [this] { endIfOver(); });
        if (timeLimit() < 0 && !Ledger::get().crossTraffic.empty() && stock->isEmpty())
            endIfOnlyCrossTrafficIsLeft();
    }

    // It has no end, and two idle hours of it would cost far more than the run itself.
    void endIfOnlyCrossTrafficIsLeft()
    {
        constexpr int STRAGGLERS_S = 5;
        const Ledger& ledger = Ledger::get();
        const auto isOver = [&](const Load *load) {
            return std::count(ledger.crossTraffic.begin(), ledger.crossTraffic.end(), load) > 0 ||
                   (load->isOver() && simTime() - load->lastProgressAt >= STRAGGLERS_S);
        };
        if (std::all_of(ledger.loads.begin(), ledger.loads.end(), isOver))
            endRun();
        if (simTime() < PATIENCE_S)
            Check::scheduleAt(simTime() + 1, [this] { endIfOnlyCrossTrafficIsLeft(); });
    }

    // Heartbeats would keep a run going for ever.
    void endIfOver()
    {
        constexpr int BETWEEN_CHECKS_S = 60;
        if (hasLiveLoad(Ledger::get()) || stock->isBusy()) {
            Check::scheduleAt(simTime() + BETWEEN_CHECKS_S, [this] { endIfOver(); });
            return;
        }
        endRun();
    }

    [[noreturn]] void endRun()
    {
        hasEndedRun = true;
        throw cTerminationException("No load is left to wait for");
    }

    void conclude()
    {
        const cContextSwitcher context(&network());
        stock->finish();
        recordFlowColumns(Ledger::get(), *pings, network());
        recordTunnelColumns(Ledger::get(), network());
        recordFlowRows(Ledger::get());
        // A run is stopped early on purpose by hand, to try its set-up, and to compare its fingerprint.
        const bool isAtTimeLimit = simTime() == timeLimit() && simTime() > 0;
        if ((hasEndedRun || isAtTimeLimit) && getSimulation()->getFingerprintCalculator() == nullptr)
            requireSuccess(Ledger::get(), isAtTimeLimit);
    }

    std::optional<StockApplications> stock;
    std::optional<Pings> pings;
    std::unique_ptr<Timeline> timeline;
    bool hasEndedRun = false;
};

Auditor auditor;

} // namespace

EXECUTE_ON_STARTUP(getEnvir()->addLifecycleListener(&auditor));

} // namespace tunnelsim
