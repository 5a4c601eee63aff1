#pragma once

#include "tunnelsim/common/Inet.h"

#include <map>

namespace tunnelsim {

/// How far apart the nodes of two modules are, by the shortest way over the network's wires.
class Distances {
  public:
    /// A wire on a shortest way. `stage` is the number of wires before it.
    struct Hop {
        int stage;
        cGate *from;
        cGate *to;
    };

    /// No packet that left at that time can be faster. It is 0 where no wire joins them.
    simtime_t delay(const cModule& from, const cModule& to, simtime_t time);
    /// Infinite where no wire joins them.
    double hops(const cModule& from, const cModule& to);
    /// Those of all ways that have the fewest.
    std::vector<Hop> hopsBetween(const cModule& from, const cModule& to);

  private:
    cTopology::Node *nodeOf(const cModule& module);

    /// Leaves the ways to `target` in the topology, where they often are already.
    void searchTowards(cTopology::Node *target, bool byDelay);

    cTopology topology;
    std::pair<cTopology::Node *, bool> lastSearch{};
    std::map<std::pair<cTopology::Node *, cTopology::Node *>, std::vector<cTopology::LinkOut *>> paths;
};

} // namespace tunnelsim
