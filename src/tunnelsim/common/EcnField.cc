#include "tunnelsim/common/EcnField.h"

#include "tunnelsim/common/Parameters.h"

#include <inet/networklayer/common/EcnTag_m.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>

namespace tunnelsim {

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
    return static_cast<Ecn>(ipPacket->peek<Ipv4Header>(Chunk::ForwardIterator(b(0)))->getEcn());
}

ChunkPtr withEcn(const ChunkPtr& ipPacket, Ecn ecn)
{
    if (ecnOf(ipPacket) == ecn)
        return ipPacket;
    Packet packet(nullptr, ipPacket);
    const auto header = packet.removeAtFront<Ipv4Header>();
    header->setEcn(static_cast<short>(ecn));
    header->updateChecksum();
    packet.insertAtFront(header);
    return packet.peekAll();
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
