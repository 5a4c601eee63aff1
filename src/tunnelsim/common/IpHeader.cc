#include "tunnelsim/common/IpHeader.h"

#include "tunnelsim/common/PacketContent.h"

#include <inet/networklayer/ipv4/Ipv4Header_m.h>

#ifdef INET_WITH_IPv6
#include <inet/networklayer/ipv6/Ipv6ExtensionHeaders_m.h>
#include <inet/networklayer/ipv6/Ipv6Header.h>
#endif

namespace tunnelsim {

namespace {
IpHeader read(const Ipv4Header& header)
{
    return {IpVersion::V4,
            header.getSrcAddress(),
            header.getDestAddress(),
            header.getProtocolId(),
            header.getChunkLength().get<B>(),
            header.getTotalLengthField().get<B>(),
            static_cast<protocol::Ecn>(header.getEcn()),
            header.getDontFragment(),
            header.isFragment(),
            header.getFragmentOffset()};
}

#ifdef INET_WITH_IPv6
IpHeader read(const Ipv6Header& header)
{
    const int64_t packetBytes = protocol::ipHeaderBytes(IpVersion::V6) + header.getPayloadLength().get<B>();
    const auto *fragment =
        static_cast<const Ipv6FragmentHeader *>(header.findExtensionHeaderByType(IP_PROT_IPv6EXT_FRAGMENT));
    return {IpVersion::V6,
            header.getSrcAddress(),
            header.getDestAddress(),
            header.getProtocolId(),
            header.getChunkLength().get<B>(),
            packetBytes,
            static_cast<protocol::Ecn>(header.getEcn()),
            packetBytes > protocol::IPV6_LEAST_MTU,
            fragment != nullptr,
            fragment != nullptr ? fragment->getFragmentOffset() : 0};
}
#endif
} // namespace

std::optional<IpHeader> asIpHeader(const Chunk& chunk)
{
    if (typeid(chunk) == typeid(Ipv4Header))
        return read(static_cast<const Ipv4Header&>(chunk));
#ifdef INET_WITH_IPv6
    if (typeid(chunk) == typeid(Ipv6Header))
        return read(static_cast<const Ipv6Header&>(chunk));
#endif
    return std::nullopt;
}

IpHeader headerOf(const ChunkPtr& ipPacket)
{
    return asIpHeader(*ipPacket->peek<NetworkHeaderBase>(Chunk::ForwardIterator(b(0)))).value();
}

IpHeader headerOf(const Packet& ipPacket)
{
    const Chunk *front = frontChunkOf(ipPacket);
    const std::optional<IpHeader> header = front != nullptr ? asIpHeader(*front) : std::nullopt;
    return header ? *header : asIpHeader(*ipPacket.peekAtFront<NetworkHeaderBase>()).value();
}

std::optional<IpHeader> findIpHeader(const ChunkPtr& frame)
{
    std::optional<IpHeader> found;
    int64_t offset = 0;
    forEachElement(frame, 0, lengthOf(frame), [&](const ChunkPtr& element) {
        if (!found && (found = asIpHeader(*element)))
            found->offset = offset;
        offset += lengthOf(element);
    });
    return found;
}

ChunkPtr headerWithEcn(const Chunk& header, protocol::Ecn ecn)
{
    const Ptr<Chunk> copy = header.dupShared();
    if (auto *ipv4 = dynamic_cast<Ipv4Header *>(copy.get())) {
        ipv4->setEcn(static_cast<short>(ecn));
        ipv4->updateChecksum();
    }
#ifdef INET_WITH_IPv6
    else
        check_and_cast<Ipv6Header *>(copy.get())->setEcn(static_cast<short>(ecn));
#endif
    copy->markImmutable();
    return copy;
}

} // namespace tunnelsim
