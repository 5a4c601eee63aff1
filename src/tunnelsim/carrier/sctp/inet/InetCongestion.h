#pragma once

#include "tunnelsim/carrier/sctp/inet/InetPaths.h"

namespace tunnelsim {

/// INET's congestion control, weighted as MulTCP is (Crowcroft and Oechslin, "Differentiated End-to-End Internet
/// Services using a Weighted Proportional Fair Sharing TCP"): n flows grow by n packets in a round trip, and a loss
/// halves one of them. Slow start is that of one flow.
class InetCongestion {
  public:
    explicit InetCongestion(TunnelSctpAssociation& association) : association(association) {}

    /// Takes over from INET. Call it when the association is established.
    void start(bool cmt, bool followsLinux);
    void setFlows(int newFlows) { flows = std::max(newFlows, 1); }

  private:
    using Path = sctp::SctpPathVariables;

    void onBytesAcknowledged(Path *path, uint32_t bytes, bool advanced);
    void onSackProcessed();
    void onTimeout(Path *path);
    void onIdle(Path *path);

    TunnelSctpAssociation& association;
    int flows = 1;
};

} // namespace tunnelsim
