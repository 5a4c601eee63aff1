#include "tunnelsim/ledger/Timeline.h"

#include "tunnelsim/contract/ICpu.h"
#include "tunnelsim/contract/Layers.h"
#include "tunnelsim/ledger/Check.h"

#include <inet/common/ModuleAccess.h>
#include <inet/networklayer/common/NetworkInterface.h>

namespace tunnelsim {

Register_PerRunConfigOption(CFGID_TIMELINE_FLOW, "timeline-flow", CFG_INT, "-1",
                            "The number of a flow, as in flows.csv, whose timeline tunnelsim records as vectors.");

namespace {
std::string pathOf(const cModule& module)
{
    const std::string path = module.getFullPath();
    return path.substr(path.find('.') + 1);
}

/// Such as "TLS/TCP".
std::string captionOf(const cModule& stack)
{
    std::vector<std::string> names;
    for (const char *part : {"security", "carrier"})
        if (const cModule *module = stack.getSubmodule(part))
            names.push_back(captionOfType(module->getComponentType()->getName()));
    return opp_join(names, "/");
}
} // namespace

std::unique_ptr<Timeline> Timeline::ifWanted(Ledger& ledger)
{
    const long flowId = getEnvir()->getConfig()->getAsInt(CFGID_TIMELINE_FLOW);
    return flowId >= 0 ? std::make_unique<Timeline>(ledger, flowId) : nullptr;
}

Timeline::Timeline(Ledger& ledger, size_t flowId) : ledger(ledger), flowId(flowId)
{
    ledger.observeTraffic([this] {
        if (flow != nullptr || this->ledger.flows.size() <= this->flowId || !this->ledger.flows[this->flowId].startedAt)
            return;
        flow = &this->ledger.flows[this->flowId];
        Check::scheduleAt(simTime(), [this] { sample(); });
    });
}

// The steps grow with the time, so that a short flow gets enough samples and a long one not too many. Nor can they
// stay in step with a cycle of the traffic.
void Timeline::sample()
{
    constexpr double SHORTEST_STEP_S = 1e-4;
    constexpr int STEPS_SO_FAR = 2000;
    const cContextSwitcher context(getSimulation()->getSystemModule());
    if (!hasPath && flow->source() != nullptr && flow->sink() != nullptr)
        findPath(*flow->source(), *flow->sink());
    record("flow|", "bytesRead", static_cast<double>(flow->bytesRead));
    if (flow->senderState)
        sampleSender("application|" + captionOf(*flow->module.getParentModule()), flow->senderState());
    for (const cModule *application : {flow->source(), flow->sink()})
        if (application != nullptr)
            sampleProcessor(*application);
    for (const auto& [end, isForward] : ends)
        sampleTunnel(*end, isForward);
    for (const auto& [part, outlet] : outlets) {
        record(part, "busyTime", outlet.busyTime().dbl());
        record(part, "sentBytes", outlet.sentBytes());
        record(part, "lostFrames", static_cast<double>(outlet.lostFrames));
        record(part, "drops", static_cast<double>(outlet.drops));
        record(part, "queueBytes", static_cast<double>(outlet.waitingBytes()));
        record(part, "isDown", outlet.isDown() ? 1 : 0);
    }
    // One of INET's applications is over whenever all that it wrote has been read, and may write again.
    const simtime_t elapsed = simTime() - flow->startedAt.value();
    if (!flow->isComplete && !flow->failedAt && !flow->stoppedAt)
        Check::scheduleAt(simTime() + std::max<simtime_t>(elapsed / STEPS_SO_FAR, SHORTEST_STEP_S),
                          [this] { sample(); });
}

void Timeline::findPath(const cModule& source, const cModule& sink)
{
    hasPath = true;
    std::map<const cModule *, int> stages{{getContainingNode(&source), 0}};
    const auto meter = [this](const std::string& kind, const Distances::Hop& hop) {
        if (cModule *interface = findContainingNicModule(hop.from->getPathStartGate()->getOwnerModule())) {
            const cModule *farEnd = findContainingNicModule(hop.to->getPathEndGate()->getOwnerModule());
            const std::string name = pathOf(*interface) + " to " + pathOf(*hop.to->getOwnerModule());
            outlets.try_emplace(kind + std::to_string(hop.stage) + "|" + name, *interface,
                                farEnd != nullptr ? farEnd : interface);
        }
    };
    for (const Distances::Hop& hop : ledger.distances.hopsBetween(source, sink)) {
        stages[hop.to->getOwnerModule()] = hop.stage + 1;
        meter("link", hop);
    }
    for (const Distances::Hop& hop : ledger.distances.hopsBetween(sink, source)) // NOLINT(*-suspicious-call-argument)
        meter("backlink", hop);
    const auto stageOf = [&](const TunnelEnd& end) {
        const auto found = stages.find(getContainingNode(&end.module));
        return found != stages.end() ? found->second : -1;
    };
    for (const TunnelEnd& client : ledger.tunnelEnds) {
        if (!client.isClient || stageOf(client) < 0)
            continue;
        for (const TunnelEnd& server : ledger.tunnelEnds)
            if (!server.isClient && server.layer == client.layer && server.clientIndex == client.clientIndex &&
                stageOf(server) >= 0) {
                ends.emplace_back(&client, stageOf(client) < stageOf(server));
                ends.emplace_back(&server, stageOf(server) < stageOf(client));
            }
    }
    for (const auto& [end, isForward] : ends)
        if (isForward && end->module.hasPar("deviceModule"))
            if (cModule *device = end->module.findModuleByPath(end->module.par("deviceModule"));
                device->hasSubmodule("shaper"))
                outlets.try_emplace("shaper" + std::to_string(end->layer) + "|" + pathOf(*device), *device, nullptr);
}

void Timeline::sampleTunnel(const TunnelEnd& end, bool isForward)
{
    const std::string part =
        (isForward ? "layer" : "return") + std::to_string(end.layer) + "|" + captionOf(*end.module.getParentModule());
    sampleSender(part, end.senderState());
    sampleProcessor(end.module);
    if (!end.queue)
        return;
    const TunnelEnd::Queue queue = end.queue();
    record(part, "queueBytes", static_cast<double>(queue.bytes));
    record(part, "drops", static_cast<double>(end.queueDrops));
    record(part, "windowDrops", static_cast<double>(end.windowDrops));
    if (end.module.par("readInterval").doubleValue() > 0)
        record("processor|the reader of " + pathOf(*end.module.getParentModule()), "isBusy",
               queue.isReaderBusy ? 1 : 0);
}

void Timeline::sampleSender(const std::string& part, const SenderState& state)
{
    record(part, "limit", static_cast<int>(state.limit));
    record(part, "unsentBytes", static_cast<double>(state.unsentBytes));
    if (!state.recovery)
        return;
    record(part, "windowBytes", static_cast<double>(state.recovery->windowBytes));
    record(part, "inFlightBytes", static_cast<double>(state.recovery->inFlightBytes));
    record(part, "roundTrip", state.recovery->roundTrip.dbl());
    record(part, "progress", static_cast<double>(state.recovery->progress));
    record(part, "timeouts", static_cast<double>(state.recovery->timeouts));
    record(part, "retransmissions", static_cast<double>(state.recovery->retransmissions));
}

void Timeline::sampleProcessor(const cModule& module)
{
    ICpu *cpu = ICpu::of(module);
    if (cpu == nullptr)
        return;
    const std::string host = pathOf(*getContainingNode(&module));
    record("processor|all cores of " + host, "isBusy", cpu->areAllCoresBusy() ? 1 : 0);
    record("processor|the kernel of " + host, "isBusy", cpu->kernel().isBusy() ? 1 : 0);
    if (module.isName("payload"))
        record("processor|the process of " + pathOf(*module.getParentModule()), "isBusy",
               cpu->processOf(module).isBusy() ? 1 : 0);
}

void Timeline::record(const std::string& part, const char *figure, double value)
{
    const std::string name = "timeline|" + part + "|" + figure;
    vectors.try_emplace(name, name.c_str()).first->second.record(value);
}

} // namespace tunnelsim
