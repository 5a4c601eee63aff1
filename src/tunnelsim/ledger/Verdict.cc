#include "tunnelsim/ledger/Verdict.h"

#include <algorithm>

namespace tunnelsim {

namespace {

/// The application or tunnel that the user has configured, without the network's name.
std::string nameOf(const Load& load)
{
    const std::string path =
        (load.module.isName("payload") ? *load.module.getParentModule() : load.module).getFullPath();
    return path.substr(path.find('.') + 1);
}

std::string seconds(simtime_t time)
{
    return opp_stringf("%.6g s", time.dbl());
}

[[noreturn]] void fail(const Load& load, const std::string& news, const char *remedy)
{
    throw cRuntimeError("%s %s.%s If that is meant to be a result, set **.required = false", nameOf(load).c_str(),
                        news.c_str(), remedy);
}

[[noreturn]] void failUnfinished(const Load& load, const std::string& unreached, bool isAtTimeLimit)
{
    const std::string awaited = load.module.hasPar("startAfter") ? load.module.par("startAfter").stdstringValue() : "";
    const std::string state = load.startedAt    ? "it last made progress at " + seconds(load.lastProgressAt)
                              : awaited.empty() ? "it had not begun"
                                                : "it had not begun, and its startAfter is " + awaited;
    if (isAtTimeLimit)
        fail(load, unreached + " by the sim-time-limit of " + seconds(simTime()) + ": " + state,
             " Without a limit, a run lasts as long as its load needs.");
    fail(load, unreached + ", and the run stopped waiting at " + seconds(simTime()) + ": " + state, "");
}

/// Returns whether one is down all the same, because it gave up later or was not required.
bool requireTunnels(const Ledger& ledger, bool isAtTimeLimit)
{
    bool isAnyDown = false;
    for (const TunnelEnd& end : ledger.tunnelEnds) {
        if (end.isRequired && end.isClient && end.failedAt && !end.openedAt)
            fail(end, "never came up, and gave up at " + seconds(*end.failedAt) + ": " + end.failure, "");
        if (end.isRequired && end.isUnfinished())
            failUnfinished(end, "never came up", isAtTimeLimit);
        isAnyDown = isAnyDown || end.failedAt || end.isUnfinished();
    }
    return isAnyDown;
}

bool wasTurnedAway(const Load& load)
{
    return load.failure.find("refused") != std::string::npos || load.failure.find("reset") != std::string::npos;
}

// Traffic that never reaches its server on a working path is a mistake in the settings.
void requireContact(const Ledger& ledger)
{
    constexpr const char *CHECK = " Check its address, its port and its server.";
    std::set<std::string> awaited;
    for (const Load *load : ledger.loads)
        if (!load->startedAt && load->isUnfinished() && load->module.hasPar("startAfter"))
            for (const std::string& path : cStringTokenizer(load->module.par("startAfter").stringValue()).asVector())
                awaited.insert(path);
    for (const TunnelEnd& end : ledger.tunnelEnds)
        if (end.isRequired && !end.openedAt && (end.wasMissed || (!end.isClient && awaited.count(nameOf(end)) > 0)))
            fail(end, end.wasMissed ? "never came up, and dropped what was sent into it" : "never came up",
                 " Without a handshake, a server learns of its client from the first packet. Let the client send one, "
                 "for example with a Pinger.");
    for (const Load *load : ledger.loads)
        if (load->isRequired && load->failedAt && !load->openedAt && (!load->failedUnderLoss || wasTurnedAway(*load)))
            fail(*load, "never connected, and gave up at " + seconds(*load->failedAt) + ": " + load->failure,
                 wasTurnedAway(*load) ? CHECK
                                      : " No link had lost a frame. Check that its packets can reach its server, and "
                                        "that the round trip does not outlast its handshake.");
    // A socket of datagrams and a forwarded port are open even if nobody is at the other end.
    for (const Flow& flow : ledger.flows) {
        const bool isUnheard =
            flow.isReliable ? wasTurnedAway(flow) : flow.isOver() && !ledger.wire.hasLostFramesSince(0);
        if (flow.isRequired && flow.hasEnd && flow.openedAt && flow.receiver == nullptr && isUnheard &&
            !ledger.hasIdleReader)
            fail(flow, "reached no receiver" + (flow.failedAt ? ": " + flow.failure : ""), CHECK);
    }
}

} // namespace

std::set<const cModule *> modulesWithTimers()
{
    std::set<const cModule *> modules;
    cFutureEventSet *events = getSimulation()->getFES();
    for (int index = 0; index < events->getLength(); index++)
        if (const auto *timer = dynamic_cast<cMessage *>(events->get(index)); timer && timer->isSelfMessage())
            modules.insert(timer->getArrivalModule());
    return modules;
}

bool hasLiveLoad(const Ledger& ledger)
{
    const std::set<const cModule *> waiting = modulesWithTimers();
    return std::any_of(ledger.loads.begin(), ledger.loads.end(), [&](const Load *load) {
        return load->isUnfinished() &&
               (!hasLongStalled(*load) || waiting.count(&load->module) + waiting.count(load->receiver) > 0);
    });
}

void requireSuccess(const Ledger& ledger, bool isAtTimeLimit)
{
    const bool isTunnelDown = requireTunnels(ledger, isAtTimeLimit);
    if (!isTunnelDown)
        requireContact(ledger);
    const bool anyGaveUp =
        std::any_of(ledger.loads.begin(), ledger.loads.end(), [](auto *load) { return load->failedAt; });
    const std::set<const cModule *> waiting = modulesWithTimers();
    for (const Load *load : ledger.loads) {
        // It waits in vain for what has given up, and not for a time of its own.
        const bool isStranded = waiting.count(&load->module) == 0 && (isTunnelDown || (anyGaveUp && !load->startedAt));
        if (load->isRequired && load->isUnfinished() && !isStranded)
            failUnfinished(*load, "was not finished", isAtTimeLimit);
    }
}

} // namespace tunnelsim
