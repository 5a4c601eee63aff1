#pragma once

#include "tunnelsim/ledger/Distances.h"
#include "tunnelsim/ledger/Flow.h"
#include "tunnelsim/ledger/TunnelEnd.h"
#include "tunnelsim/ledger/WireMeter.h"

#include <deque>
#include <functional>

namespace tunnelsim {

/// What one run was asked to do, and how far it has come. The modules report to it, and nothing that they do depends
/// on it. The run's columns and its verdict are read from it at the end.
class Ledger {
  public:
    /// That of the current run. It lasts until the network has been deleted.
    static Ledger& get() { return getSimulationOrSharedDataManager()->getSharedVariable<Ledger>("tunnelsim::Ledger"); }

    /// For a load that carries no data, such as pings or handshakes.
    Load& addProbe(const cModule& module, bool hasEnd) { return listed(probes.emplace_back(*this, module, hasEnd)); }

    Flow& addFlow(const cModule& sender, Flow::Kind kind, bool hasEnd)
    {
        return listed(flows.emplace_back(*this, sender, static_cast<int>(flows.size()), kind, hasEnd));
    }

    TunnelEnd& addTunnelEnd(const cModule& payload, bool forwardsPorts)
    {
        return listed(tunnelEnds.emplace_back(*this, payload, forwardsPorts));
    }

    /// Calls `observer` at each step of the traffic, from its first connect to its last read.
    void observeTraffic(std::function<void()> observer) { observers.push_back(std::move(observer)); }

    void onTraffic() const
    {
        for (const std::function<void()>& observer : observers)
            observer();
    }

    /// By their `id`.
    std::deque<Flow> flows;
    std::vector<Flow *> crossTraffic;
    std::deque<TunnelEnd> tunnelEnds;
    /// Of all three kinds.
    std::vector<const Load *> loads;
    /// Whether some receiver never reads, and so cannot say whose data it has.
    bool hasIdleReader = false;
    WireMeter wire;
    Distances distances;

  private:
    template <typename T> T& listed(T& load)
    {
        loads.push_back(&load);
        return load;
    }

    std::deque<Load> probes;
    std::vector<std::function<void()>> observers;
};

} // namespace tunnelsim
