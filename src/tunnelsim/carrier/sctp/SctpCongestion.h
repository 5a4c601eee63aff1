#pragma once

#include "tunnelsim/common/Inet.h"

#include <inet/transportlayer/sctp/SctpAssociation.h>

namespace tunnelsim {

/// INET's congestion control, weighted as MulTCP is (Crowcroft and Oechslin, "Differentiated End-to-End Internet
/// Services using a Weighted Proportional Fair Sharing TCP"): n flows grow by n packets in a round trip, and a loss
/// halves one of them. Slow start is that of one flow.
///
/// It is the first of the subclasses that lead to TunnelSctpAssociation, each with one job.
class SctpCongestion : public sctp::SctpAssociation {
  protected:
    using Path = sctp::SctpPathVariables;

    /// INET assigns its own functions when the association is established, so this comes after.
    void takeOverCongestionControl();

    int flows = 1;

  private:
    void onBytesAcknowledged(Path *path, uint32_t bytes, bool advanced);
    void onSackProcessed();
    void onTimeout(Path *path);
    void onIdle(Path *path);
    void spareOtherFlows(Path *path) const;
};

} // namespace tunnelsim
