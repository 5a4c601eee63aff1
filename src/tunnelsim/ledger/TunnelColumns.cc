#include "tunnelsim/ledger/Columns.h"

#include <inet/common/ModuleAccess.h>

#include <cmath>
#include <numeric>
#include <set>

namespace tunnelsim {

namespace {

using Ends = std::vector<const TunnelEnd *>;

/// Which ends put the flows' data into the tunnels.
struct Senders {
    bool clients = false;
    bool servers = false;

    bool include(const TunnelEnd& end) const { return end.isClient ? clients : servers; }
};

bool isOnClientSide(Ledger& ledger, const cModule& node)
{
    const TunnelEnd *nearest = nullptr;
    double fewestHops = INFINITY;
    for (const TunnelEnd& end : ledger.tunnelEnds)
        if (const double hops = end.layer > 1 ? INFINITY : ledger.distances.hops(end.module, node); hops < fewestHops) {
            fewestHops = hops;
            nearest = &end;
        }
    return nearest == nullptr || nearest->isClient;
}

Senders findSenders(Ledger& ledger)
{
    std::set<std::pair<const cModule *, bool>> origins;
    for (const Flow& flow : ledger.flows)
        if (flow.isTraffic && flow.startedAt && flow.kind != Flow::Kind::Request)
            origins.emplace(getContainingNode(&flow.module), flow.isPulled);
    Senders senders{origins.empty(), false};
    std::map<const cModule *, bool> isClientByNode;
    for (const TunnelEnd& end : ledger.tunnelEnds)
        isClientByNode.try_emplace(getContainingNode(&end.module), end.isClient);
    for (const auto& [node, isPulled] : origins) {
        const auto known = isClientByNode.find(node);
        const bool isClient = known != isClientByNode.end() ? known->second : isOnClientSide(ledger, *node);
        (isClient != isPulled ? senders.clients : senders.servers) = true;
    }
    return senders;
}

// For each client, and for the slowest of them. A client that never came up takes for ever.
void recordSetupTimes(const Ledger& ledger, cModule& network)
{
    std::map<int, double> byClient;
    for (const TunnelEnd& end : ledger.tunnelEnds)
        if (end.isClient) {
            double& time = byClient[getContainingNode(&end.module)->getId()];
            time = std::max(time, end.openedAt ? end.openedAt->dbl() : INFINITY);
        }
    double latest = 0;
    for (const auto& [client, time] : byClient) {
        getSimulation()->getModule(client)->recordScalar("tunnelsUpAt", time, "s");
        latest = std::max(latest, time);
    }
    network.recordScalar("setupTime", std::isinf(latest) ? NAN : latest, "s");
}

void recordRepairs(cModule& network, const std::string& prefix, const Ends& ends, const Senders& senders)
{
    for (const auto& [name, count] :
         {std::pair{"Retransmissions", &TunnelEnd::retransmissions}, std::pair{"Timeouts", &TunnelEnd::timeouts}}) {
        std::optional<int64_t> sum;
        for (const TunnelEnd *end : ends)
            if (const std::optional<int64_t>& own = end->*count; own && senders.include(*end))
                sum = sum.value_or(0) + *own;
        if (sum)
            network.recordScalar((prefix + name).c_str(), static_cast<double>(*sum));
    }
}

void recordLayer(cModule& network, const std::string& layer, const Ends& ends, const Senders& senders)
{
    recordRepairs(network, layer, ends, senders);
    int64_t drops = 0;
    cStdDev senderFailures;
    cStdDev otherFailures;
    for (const TunnelEnd *end : ends) {
        drops += senders.include(*end) ? end->queueDrops : 0;
        if (end->failedAt)
            (senders.include(*end) ? senderFailures : otherFailures).collect(*end->failedAt);
    }
    network.recordScalar((layer + "QueueDrops").c_str(), static_cast<double>(drops));
    network.recordScalar((layer + "GaveUpAt").c_str(),
                         (senderFailures.getCount() > 0 ? senderFailures : otherFailures).getMin(), "s");
}

void recordForwarding(cModule& network, const Ends& ends, const Senders& senders)
{
    recordRepairs(network, "ssh", ends, senders);
    double packets = 0;
    double delayed = 0;
    for (const TunnelEnd *end : ends) {
        packets += static_cast<double>(end->packets);
        delayed += static_cast<double>(end->delayedPackets);
    }
    network.recordScalar("sshDelayedShare", packets > 0 ? delayed / packets : NAN);
}

} // namespace

void recordTunnelColumns(Ledger& ledger, cModule& network)
{
    recordSetupTimes(ledger, network);
    if (!ledger.tunnelEnds.empty()) {
        const auto add = [](double sum, const TunnelEnd& end) { return sum + (end.isClient ? end.reconnects : 0); };
        network.recordScalar("reconnects",
                             std::accumulate(ledger.tunnelEnds.begin(), ledger.tunnelEnds.end(), 0.0, add));
    }
    std::map<int, Ends> layers;
    Ends forwarding;
    for (const TunnelEnd& end : ledger.tunnelEnds)
        if (end.forwardsPorts || end.layer > 0)
            (end.forwardsPorts ? forwarding : layers[end.layer]).push_back(&end);
    const Senders senders = findSenders(ledger);
    for (const auto& [layer, ends] : layers)
        recordLayer(network, "layer" + std::to_string(layer), ends, senders);
    if (!forwarding.empty())
        recordForwarding(network, forwarding, senders);
}

} // namespace tunnelsim
