#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/contract/Work.h"
#include "tunnelsim/security/ipsec/IpsecPayload_m.h"
#include "tunnelsim/security/ipsec/rules/ChildSas.h"

namespace tunnelsim {

namespace ipsec = protocol::ipsec;

/// From the module's parameters `cipher` and `mac`, for which the CPU must have a cost.
inline ipsec::Association readAssociation(const cModule& module, const Work& work, ipsec::Protocol kind,
                                          ipsec::Mode mode)
{
    ipsec::Association association{kind, mode, {}};
    association.crypto.mac = &parseParameter(module.par("mac"), protocol::findPacketMac);
    const protocol::PacketCipher& cipher = parseParameter(module.par("cipher"), protocol::findPacketCipher);
    if (kind == ipsec::Protocol::Esp)
        association.crypto.cipher = &cipher;
    if (association.crypto.operations().empty())
        refuse(module.par("mac"), "must not be \"none\" with AH, or with ESP without a cipher (RFC 4303, section 3.2)");
    for (const std::string& operation : association.crypto.operations())
        work.require({operation}, module.par(operation == association.crypto.mac->name ? "mac" : "cipher"));
    return association;
}

/// A packet as it leaves. `header` is what its carrier reads, and `bytes` is the length of the whole IP packet less its
/// IP header.
inline ChunkPtr makePayload(const ipsec::Association& association, const IpsecPacket& header,
                            const ipsec::ChildSas::Stamp& stamp, const ChunkPtr& original, int64_t bytes)
{
    const auto chunk = makeShared<IpsecPayload>();
    chunk->setChunkLength(B(bytes - association.udpBytes()));
    static_cast<IpsecPacket&>(*chunk) = header;
    chunk->udpPort = association.isInUdp ? NAT_TRAVERSAL_PORT : 0;
    chunk->association = association;
    chunk->setChild(stamp.child);
    chunk->setSequenceNumber(stamp.sequenceNumber);
    chunk->setOriginal(original);
    chunk->markImmutable();
    return chunk;
}

/// The protected packet that the bytes hold. Ends that cannot agree are a mistake in the settings, not a result.
inline const IpsecPayload& payloadOf(const ChunkPtr& data, const ipsec::Association& own, const cModule& receiver)
{
    const IpsecPayload *payload = nullptr;
    forEachPiece<IpsecPayload>(data, [&](const Piece<IpsecPayload>& piece) { payload = piece.whole; });
    if (payload == nullptr || !(payload->association == own))
        throw cRuntimeError(&receiver, "IPsec failed: this end has %s, and the peer %s", own.description().c_str(),
                            payload != nullptr ? payload->association.description().c_str() : "another implementation");
    return *payload;
}

} // namespace tunnelsim
