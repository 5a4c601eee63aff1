#pragma once

#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/ledger/OutletMeter.h"

#include <list>

namespace tunnelsim {

/// Samples all that one flow passes, for `tunnelsim explain`: its own connection, each tunnel, the processors and the
/// links. Each value is a vector of the network's module, named `timeline|PART|NAME|FIGURE`. It changes nothing in
/// the run.
class Timeline {
  public:
    /// Null unless the option `timeline-flow` names a flow.
    static std::unique_ptr<Timeline> ifWanted(Ledger& ledger);

    Timeline(Ledger& ledger, size_t flowId);

  private:
    void sample();
    /// Once both of its ends are known.
    void findPath(const cModule& source, const cModule& sink);
    void sampleTunnel(const TunnelEnd& end, bool isForward);
    void sampleSender(const std::string& part, const SenderState& state);
    void sampleProcessor(const cModule& module);
    void record(const std::string& part, const char *figure, double value);

    Ledger& ledger;
    size_t flowId;
    const Flow *flow = nullptr;
    bool hasPath = false;
    /// With whether the flow's data enters the tunnel there.
    std::vector<std::pair<const TunnelEnd *, bool>> ends;
    std::map<std::string, OutletMeter> outlets;
    std::map<std::string, cOutVector> vectors;
};

} // namespace tunnelsim
