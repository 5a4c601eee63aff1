#include "tunnelsim/ledger/Distances.h"

#include "tunnelsim/ledger/IVaryingDelay.h"

#include <inet/common/ModuleAccess.h>

namespace tunnelsim {

namespace {
simtime_t delayOf(cTopology::LinkOut& link, simtime_t time)
{
    simtime_t delay;
    for (const cGate *gate = link.getLocalGate(); gate != link.getRemoteGate(); gate = gate->getNextGate()) {
        const cChannel *channel = gate->getChannel();
        if (const auto *varying = dynamic_cast<const IVaryingDelay *>(channel))
            delay += varying->delayAt(time);
        else if (channel != nullptr && channel->hasPar("delay"))
            delay += channel->par("delay").doubleValue();
    }
    return delay;
}
} // namespace

cTopology::Node *Distances::nodeOf(const cModule& module)
{
    if (topology.getNumNodes() == 0) {
        topology.extractByProperty("networkNode");
        constexpr double LEAST_WEIGHT = 1e-12; // cTopology wants more than 0
        for (int node = 0; node < topology.getNumNodes(); node++)
            for (int index = 0; index < topology.getNode(node)->getNumOutLinks(); index++) {
                cTopology::LinkOut *link = topology.getNode(node)->getLinkOut(index);
                link->setWeight(delayOf(*link, SIMTIME_ZERO).dbl() + LEAST_WEIGHT);
            }
    }
    return topology.getNodeFor(getContainingNode(&module));
}

simtime_t Distances::delay(const cModule& from, const cModule& to, simtime_t time)
{
    cTopology::Node *source = nodeOf(from);
    cTopology::Node *target = nodeOf(to);
    const auto [entry, isNew] = paths.try_emplace({source, target});
    if (isNew) {
        topology.calculateWeightedSingleShortestPathsTo(target);
        for (cTopology::Node *node = source; node->getNumPaths() > 0; node = node->getPath(0)->getRemoteNode())
            entry->second.push_back(node->getPath(0));
    }
    simtime_t sum;
    for (cTopology::LinkOut *link : entry->second)
        sum += delayOf(*link, time);
    return sum;
}

double Distances::hops(const cModule& from, const cModule& to)
{
    cTopology::Node *source = nodeOf(from);
    topology.calculateUnweightedSingleShortestPathsTo(nodeOf(to));
    return source->getDistanceToTarget();
}

} // namespace tunnelsim
