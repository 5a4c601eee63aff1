#include "tunnelsim/carrier/sctp/SctpTransfer.h"

#include "tunnelsim/carrier/sctp/SctpChunks.h"

namespace tunnelsim {

SctpTransfer::SctpTransfer(TunnelSctpAssociation& association, SctpContext& context, int reservedBytes)
    : inetPaths(association, context.addresses, reservedBytes), retransmissions(association, inetPaths),
      paths(context, inetPaths, retransmissions), addressChanges(context, inetPaths, paths),
      sender(association, context, inetPaths, retransmissions, paths), receiver(association, context.options)
{
}

bool SctpTransfer::process(sctp::SctpHeader& packet, const L3Address& source, const L3Address& destination)
{
    std::optional<uint32_t> peerWindow;
    for (size_t index = 0; index < packet.getSctpChunksArraySize(); index++) {
        const sctp::SctpChunk& chunk = *packet.getSctpChunks(index);
        if (typeOf(chunk) == SctpChunkType::Sack)
            peerWindow = static_cast<const sctp::SctpSackChunk&>(chunk).getA_rwnd();
        else if (typeOf(chunk) == SctpChunkType::HeartbeatAck)
            paths.onAcknowledged(
                inetPaths.numberOf(static_cast<const sctp::SctpHeartbeatAckChunk&>(chunk).getRemoteAddr()));
    }
    const bool keepsAssociation = receiver.process(packet, source, destination);
    if (peerWindow) {
        paths.onSack();
        sender.onSack();
        retransmissions.onPeerWindow(*peerWindow);
    }
    sackArrived = peerWindow.has_value();
    return keepsAssociation;
}

const L3Address& SctpTransfer::alternativeTo(const L3Address& remote) const
{
    return inetPaths.address(paths.monitor().alternativeTo(inetPaths.numberOf(remote)));
}

} // namespace tunnelsim
