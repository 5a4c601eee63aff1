#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/Milestone.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/cpu/ProcessDatagrams.h"
#include "tunnelsim/cpu/ProcessTransport.h"
#include "tunnelsim/cpu/Scheduler.h"
#include "tunnelsim/ledger/Ledger.h"

namespace tunnelsim {

namespace {
const simsignal_t UTILIZATION_SIGNAL = cComponent::registerSignal("utilization");
const simsignal_t KERNEL_UTILIZATION_SIGNAL = cComponent::registerSignal("kernelUtilization");
const simsignal_t BACKLOG_DROP_SIGNAL = cComponent::registerSignal("backlogDrop");
} // namespace

class Cpu : public IpHook, public ICpu {
  public:
    IThread& processOf(const cModule& module) override { return threadOf(module); }
    IThread& kernel() override { return threadOf(*this); }
    bool areAllCoresBusy() const override { return scheduler->areAllCoresBusy(); }

    void requireCost(const std::string& algorithm, const cPar& cause) override
    {
        const CostTable& known = machine().costs.algorithms;
        if (known.count(algorithm) > 0)
            return;
        std::vector<std::string> names;
        for (const auto& [name, cost] : known)
            names.push_back(name);
        std::sort(names.begin(), names.end());
        refuse(cause,
               getFullPath() + ".algorithms has no cost for " + algorithm + ". It has: " + opp_join(names, ", "));
    }

    ITransport& seenFrom(cModule& module, ITransport& transport) override { return wrap(module, transport); }
    ISockets& seenFrom(cModule& module, ISockets& transport) override { return wrap(module, transport); }

    IDatagrams& seenFrom(cModule& module, IDatagrams& transport) override
    {
        return datagrams.try_emplace(&transport, threadOf(module), transport).first->second;
    }

  protected:
    void initialize(int stage) override
    {
        IpHook::initialize(stage);
        if (stage != INITSTAGE_APPLICATION_LAYER)
            return;
        machine();
        backlogCapacity = intInRange(par("backlog"), 1);
        start.await(this, [this] { atStart = usageUntilNow(); });
        Ledger::get().observeTraffic([this, startsWithTraffic = par("startAfter").stdstringValue().empty()] {
            if (startsWithTraffic && !atLastTraffic)
                atStart = usageUntilNow();
            atLastTraffic = usageUntilNow();
        });
        if (!par("stopAfter").stdstringValue().empty())
            stop.await(
                this, [this] { atStop = usageUntilNow(); }, "stopAfter");
    }

    void handleMessage(cMessage *timer) override { Timer::run(timer); }

    void finish() override
    {
        const Scheduler::Usage end = atStop.value_or(atLastTraffic.value_or(scheduler->usage()));
        if (!atStart || end.until <= atStart->until)
            return;
        const double available = (end.until - atStart->until).dbl() * static_cast<double>(par("cores").intValue());
        emit(UTILIZATION_SIGNAL, (end.all - atStart->all).dbl() / available);
        emit(KERNEL_UTILIZATION_SIGNAL, (end.kernel - atStart->kernel).dbl() / available);
    }

    // Last, because IP asks no further hook about a packet that has waited.
    int hookOrder() const override { return std::numeric_limits<int>::max(); }

    Result datagramPreRoutingHook(Packet *packet) override
    {
        if (!cameOverLink(*packet)) {
            callingThread().spend(costs->packet);
            return ACCEPT;
        }
        if (backlog == backlogCapacity) {
            emit(BACKLOG_DROP_SIGNAL, true);
            return DROP;
        }
        backlog++;
        Thread& thread = threadOf(*this);
        thread.spend(costs->packet + (thread.isBusy() ? SIMTIME_ZERO : costs->link));
        thread.then([this, packet] {
            backlog--;
            reinject(packet);
        });
        return QUEUE;
    }

    Result datagramLocalOutHook(Packet * /*packet*/) override { return payForSending(); }
    Result datagramForwardHook(Packet * /*packet*/) override { return payForSending(); }

    // The packets of one call leave together, and the kernel's own are covered by the interrupt that led to them.
    Result datagramPostRoutingHook(Packet *packet) override
    {
        Thread& thread = callingThread();
        if (costs->link > 0 && !thread.isKernel && leavesOverLink(*packet) &&
            std::exchange(lastHandedToLinkAt, simTime()) != simTime())
            thread.spend(costs->link);
        return ACCEPT;
    }

  private:
    /// Made at its first use, which may come before this module is initialized.
    Thread::Machine machine()
    {
        if (!costs) {
            costs.emplace(*this);
            const auto cores = static_cast<int>(intInRange(par("cores"), 1, 1024));
            scheduler.emplace(*this, par("balancing") ? cores : 1, doubleInRange(par("timeSlice"), 1e-6, 1));
            accelerator = dynamic_cast<Accelerator *>(getParentModule()->getSubmodule("accelerator"));
        }
        return {*this, *scheduler, *costs, accelerator};
    }

    Thread& threadOf(const cModule& module)
    {
        const cModule *application = &module;
        while (application->getParentModule() != getParentModule())
            application = application->getParentModule();
        if (application->hasPar("sharesProcess") && application->par("sharesProcess").boolValue())
            application = sharedProcesses.try_emplace(application->par("layer").intValue(), application).first->second;
        return threads.try_emplace(application, machine(), application == this).first->second;
    }

    /// The process whose system call has led to a packet, or else the kernel's own thread.
    Thread& callingThread() { return scheduler->lastActor() != nullptr ? *scheduler->lastActor() : threadOf(*this); }

    Result payForSending()
    {
        callingThread().spend(costs->packet);
        return ACCEPT;
    }

    ProcessTransport& wrap(cModule& module, ITransport& transport)
    {
        const bool readsAhead = !module.hasPar("readsAhead") || module.par("readsAhead").boolValue();
        return transports.try_emplace(&transport, threadOf(module), transport, readsAhead).first->second;
    }

    Scheduler::Usage usageUntilNow() const
    {
        Scheduler::Usage usage = scheduler->usage();
        usage.until = simTime();
        return usage;
    }

    std::optional<Costs> costs;
    std::optional<Scheduler> scheduler;
    Accelerator *accelerator = nullptr;
    std::map<const cModule *, Thread> threads;
    /// For each layer whose program serves all clients in one thread, the tunnel that stands for it.
    std::map<intval_t, const cModule *> sharedProcesses;
    std::map<const ITransport *, ProcessTransport> transports;
    std::map<const IDatagrams *, ProcessDatagrams> datagrams;

    simtime_t lastHandedToLinkAt = -1;
    int64_t backlog = 0;
    int64_t backlogCapacity = 0;

    Milestone start;
    Milestone stop;
    std::optional<Scheduler::Usage> atStart;
    std::optional<Scheduler::Usage> atStop;
    std::optional<Scheduler::Usage> atLastTraffic;
};

Define_Module(Cpu);

} // namespace tunnelsim
