#pragma once

#include "tunnelsim/carrier/sctp/inet/IAssociationUser.h"
#include "tunnelsim/carrier/sctp/rules/PathMonitor.h"

#include <functional>

namespace tunnelsim {

/// The host's TunnelSctp module, as a carrier sees it.
class IHostSctp {
  public:
    /// Gives a user to a new association, for the INIT that has arrived at an address from a peer.
    using Listener = std::function<void(TunnelSctpAssociation&, const L3Address& local, const L3Address& peer)>;

    virtual ~IHostSctp() = default;

    /// Refuses settings that a carrier's associations would ignore or that INET cannot take.
    virtual void checkParameters() = 0;
    virtual int64_t receiveBufferBytes() const = 0;
    virtual bool followsLinux() const = 0;
    /// Has the host's limits and heartbeat interval. The other settings are the carrier's to fill in.
    virtual protocol::PathSettings pathSettings() const = 0;

    /// The caller must give the association a user before the next event.
    virtual TunnelSctpAssociation& createAssociation() = 0;
    /// Returns false if the port is taken.
    virtual bool listen(int port, Listener listener) = 0;
};

} // namespace tunnelsim
