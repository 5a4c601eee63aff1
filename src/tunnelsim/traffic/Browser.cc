#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/ParameterEntry.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/traffic/Initiator.h"
#include "tunnelsim/traffic/PageLoad.h"

#include <list>

namespace tunnelsim {

class Browser : public Initiator, public HostLifecycle {
  protected:
    void readParameters() override
    {
        const Service service = transportBelow(this).service();
        if (!service.reliable || !service.ordered)
            throw cRuntimeError("A browser needs a transport that is reliable and ordered");
        settings.maxConnections = intInRange(par("maxConnections"), 1, 1000);
        settings.requestSize = intInRange(par("requestSize"), 1, std::min<int64_t>(service.maxWriteBytes, 1 << 20));
        for (const ParameterEntry& entry : ParameterEntry::readAll(par("page"), {"objects", "size"}))
            settings.levels.push_back(
                {entry.integer("objects", 1, 100000), static_cast<int64_t>(entry.number("size", 1, 1e12, "B"))});
        if (settings.levels.empty())
            refuse(par("page"), "must have at least one level, such as [{objects: 1, size: 50kB}]");
        duration = positiveTimeParameter(par("duration"));
        pages = par("pages").intValue() == -1 ? -1 : intInRange(par("pages"), 1);
        patience = positiveTimeParameter(par("patience"));
        if (pages != 1)
            timeParameter(par("thinkTime")); // a mistake should not wait for the first page
        status.follow([this] {
            return visits.empty()
                       ? "idle"
                       : opp_stringf("page %d, %d objects left", begun, static_cast<int>(visits.back().objectsLeft()));
        });
        WATCH(status);
    }

    // Each page is a flow. The series of them is a load too, so that the run waits through the pauses.
    Load& addLoad(Ledger& ledger) override
    {
        if (pages != 1) {
            series = &ledger.addProbe(*this, hasEnd());
            series->isTraffic = false;
        }
        return addFlow();
    }

    void start() override
    {
        if (series != nullptr) {
            series->onStarted();
            series->onOpened();
        }
        visit();
    }

    void onHostDown() override
    {
        if (begun == 0)
            return;
        pages = begun;
        thinkTimer.cancel();
        if (series != nullptr)
            series->onDone();
    }

  private:
    bool hasEnd() const { return pages > 0 || duration != SIMTIME_MAX; }

    Flow& addFlow()
    {
        flow = &Ledger::get().addFlow(*this, Flow::Kind::Exchange, hasEnd());
        flow->isPulled = true;
        return *flow;
    }

    void visit()
    {
        begun++;
        visits.remove_if(std::mem_fn(&PageLoad::isOver));
        visits.emplace_back(*this, settings, *flow, [this](const std::string& failure) { onVisitEnded(failure); });
        patienceTimer.setAfter(patience);
    }

    void checkPatience()
    {
        if (const simtime_t silence = simTime() - flow->lastProgressAt; silence < patience)
            patienceTimer.setAfter(patience - silence);
        else
            visits.back().end("nothing has arrived for " + par("patience").str());
    }

    // The server was there for the first page, so what happens to a later one is a result.
    void visitAgain()
    {
        load = &addFlow();
        load->isRequired = false;
        load->onStarted();
        visit();
    }

    void onVisitEnded(const std::string& failure)
    {
        patienceTimer.cancel();
        reportFailure(failure);
        if (failure.empty())
            emit(registerSignal("loadTime"), simTime() - flow->startedAt.value());
        const simtime_t pause = begun == pages ? SIMTIME_MAX : timeParameter(par("thinkTime"));
        const bool goesOn = pause != SIMTIME_MAX && pause < duration - (simTime() - startedAt);
        if (series != nullptr)
            series->onProgress();
        if (goesOn)
            thinkTimer.setAfter(pause);
        else if (series != nullptr)
            series->onDone();
        if (!goesOn && failure.empty())
            emit(readySignal(), true);
    }

    PageLoad::Settings settings;
    int64_t pages = 1;
    simtime_t duration;
    simtime_t patience;

    int begun = 0;
    std::list<PageLoad> visits;
    Flow *flow = nullptr;
    Load *series = nullptr;
    Timer thinkTimer{*this, "next page", [this] { visitAgain(); }};
    Timer patienceTimer{*this, "patience", [this] { checkPatience(); }};
    Status status;
};

Define_Module(Browser);

} // namespace tunnelsim
