#pragma once

#include "tunnelsim/carrier/sctp/SctpOptions.h"
#include "tunnelsim/carrier/sctp/SctpUserData.h"
#include "tunnelsim/carrier/sctp/inet/IAssociationUser.h"
#include "tunnelsim/carrier/sctp/rules/Reassembly.h"

#include <inet/transportlayer/sctp/SctpHeader.h>

namespace tunnelsim {

/// Passes packets to INET, which accepts or drops each chunk and acknowledges it, and keeps the accepted ones in a
/// Reassembly. INET's own truncates unordered messages that were fragmented, and lets a FORWARD-TSN skip reliable ones.
class InetReceiver : private cListener {
  public:
    InetReceiver(TunnelSctpAssociation& association, const SctpOptions& options);

    /// Takes any packet of an established association. Returns false if it ends the association.
    bool process(sctp::SctpHeader& packet, const L3Address& source, const L3Address& destination);

    bool canRead() const { return received.canRead(); }
    SctpMessage read();
    /// Tells the peer of the room that reading has made, if that is worth a packet.
    void updateWindow(bool isReading);

  private:
    using Arrival = std::pair<protocol::DataHeader, SctpMessage>;

    Arrival disguise(sctp::SctpDataChunk& chunk) const;
    void keepIfAccepted(const Arrival& arrival);
    void skip(sctp::SctpForwardTsnChunk& chunk, const L3Address& source);
    bool hasGap() const;
    void receiveSignal(cComponent *emitter, simsignal_t signal, uintval_t value, cObject *details) override;
    using cListener::receiveSignal;

    TunnelSctpAssociation& association;
    const cModule& carrier;
    bool followsLinux;
    bool interleaves;
    protocol::Reassembly<SctpMessage> received;
    int64_t advertisedWindow;
};

} // namespace tunnelsim
