#pragma once

#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/ledger/Pings.h"

namespace tunnelsim {

/// Records the figures of the whole run as scalars of the network's module. One that does not apply is NaN.
/// docs/results.md defines each, as the column of runs.csv that it becomes.
void recordFlowColumns(Ledger& ledger, const Pings& pings, cModule& network);
void recordTunnelColumns(Ledger& ledger, cModule& network);
/// Records the figures of each flow, for flows.csv. They are scalars of the module that sent it, except for
/// `bytesRead`.
void recordFlowRows(const Ledger& ledger);

} // namespace tunnelsim
