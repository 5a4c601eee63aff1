#include "tunnelsim/common/EcnField.h"

#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/common/Parameters.h"

#include <inet/networklayer/common/EcnTag_m.h>
#include <inet/networklayer/contract/NetworkHeaderBase_m.h>

namespace tunnelsim {

namespace {
void setEcn(Packet& packet, b headerOffset, Ecn ecn)
{
    const auto header = packet.peekDataAt<NetworkHeaderBase>(headerOffset);
    packet.replaceDataAt(headerWithEcn(*header, ecn), headerOffset, header->getChunkLength());
}
} // namespace

Ecn arrivedEcn(const Packet& packet)
{
    const auto tag = packet.findTag<EcnInd>();
    return tag ? static_cast<Ecn>(tag->getExplicitCongestionNotification()) : Ecn::NotEct;
}

void requestEcn(Packet& packet, Ecn ecn)
{
    if (ecn != Ecn::NotEct)
        packet.addTag<EcnReq>()->setExplicitCongestionNotification(static_cast<int>(ecn));
}

Ecn requestedEcn(const Packet& packet)
{
    const auto tag = packet.findTag<EcnReq>();
    return tag ? static_cast<Ecn>(tag->getExplicitCongestionNotification()) : Ecn::NotEct;
}

Ecn ecnOf(const ChunkPtr& ipPacket)
{
    return headerOf(ipPacket).ecn;
}

ChunkPtr withEcn(const ChunkPtr& ipPacket, Ecn ecn)
{
    if (ecnOf(ipPacket) == ecn)
        return ipPacket;
    Packet packet(nullptr, ipPacket);
    setEcn(packet, b(0), ecn);
    return packet.peekAll();
}

bool isMarkable(const Packet& frame)
{
    const std::optional<IpHeader> header = findIpHeader(frame.peekData());
    return header && header->ecn != Ecn::NotEct;
}

void markCongestion(Packet& frame)
{
    setEcn(frame, B(findIpHeader(frame.peekData()).value().offset), Ecn::Ce);
}

EcnMode ecnModeParameter(const cPar& parameter, EcnMode usual)
{
    return choose<EcnMode>(
        parameter, {{"auto", usual}, {"off", EcnMode::Off}, {"rfc6040", EcnMode::Rfc6040}, {"linux", EcnMode::Linux}});
}

ChunkPtr afterTunnel(const ChunkPtr& ipPacket, EcnMode mode, Ecn outer)
{
    if (outer == Ecn::NotEct)
        return ipPacket;
    const std::optional<Ecn> forwarded = protocol::forwardedEcn(mode, ecnOf(ipPacket), outer);
    return forwarded ? withEcn(ipPacket, *forwarded) : nullptr;
}

} // namespace tunnelsim
