#include "tunnelsim/ledger/Distances.h"

#include "tunnelsim/ledger/IVaryingLink.h"

#include <inet/common/ModuleAccess.h>

namespace tunnelsim {

namespace {
simtime_t delayOf(cTopology::LinkOut& link, simtime_t time)
{
    simtime_t delay;
    for (const cGate *gate = link.getLocalGate(); gate != link.getRemoteGate(); gate = gate->getNextGate()) {
        const cChannel *channel = gate->getChannel();
        if (const auto *varying = dynamic_cast<const IVaryingLink *>(channel))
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
        searchTowards(target, true);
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
    searchTowards(nodeOf(to), false);
    return source->getDistanceToTarget();
}

std::vector<Distances::Hop> Distances::hopsBetween(const cModule& from, const cModule& to)
{
    const double length = hops(from, to);
    std::vector<Hop> found;
    std::vector<cTopology::Node *> reached{nodeOf(from)};
    for (size_t next = 0; next < reached.size() && std::isfinite(length); next++) {
        cTopology::Node *node = reached[next];
        for (int index = 0; index < node->getNumOutLinks(); index++) {
            cTopology::LinkOut *link = node->getLinkOut(index);
            if (link->getRemoteNode()->getDistanceToTarget() >= node->getDistanceToTarget())
                continue;
            found.push_back(
                {static_cast<int>(length - node->getDistanceToTarget()), link->getLocalGate(), link->getRemoteGate()});
            if (std::count(reached.begin(), reached.end(), link->getRemoteNode()) == 0)
                reached.push_back(link->getRemoteNode());
        }
    }
    return found;
}

void Distances::searchTowards(cTopology::Node *target, bool byDelay)
{
    if (std::exchange(lastSearch, {target, byDelay}) == std::pair(target, byDelay))
        return;
    if (byDelay)
        topology.calculateWeightedSingleShortestPathsTo(target);
    else
        topology.calculateUnweightedSingleShortestPathsTo(target);
}

} // namespace tunnelsim
