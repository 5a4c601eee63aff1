#include "tunnelsim/contract/MssClamp.h"

#include <inet/common/packet/Packet.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>
#include <inet/transportlayer/tcp_common/TcpChecksumInsertionHook.h>
#include <inet/transportlayer/tcp_common/TcpHeader.h>

namespace tunnelsim {

ChunkPtr withMssAtMost(const ChunkPtr& ipPacket, int mss)
{
    // A SYN has no data, so most packets need no closer look.
    constexpr int LONGEST_HEADERS = 60 + 60;
    if (lengthOf(ipPacket) > LONGEST_HEADERS)
        return ipPacket;
    const auto ip = ipPacket->peek<Ipv4Header>(Chunk::ForwardIterator(b(0)));
    if (ip->getProtocolId() != IP_PROT_TCP || ip->isFragment())
        return ipPacket;
    const auto header = ipPacket->peek<tcp::TcpHeader>(Chunk::ForwardIterator(ip->getChunkLength()));
    if (!header->getSynBit())
        return ipPacket;

    const auto changed = staticPtrCast<tcp::TcpHeader>(header->dupShared());
    for (size_t index = 0; index < changed->getHeaderOptionArraySize(); index++)
        if (auto *option = dynamic_cast<tcp::TcpOptionMaxSegmentSize *>(changed->getHeaderOptionForUpdate(index)))
            option->setMaxSegmentSize(static_cast<uint16_t>(std::min<int>(option->getMaxSegmentSize(), mss)));
    Packet noData;
    tcp::TcpChecksumInsertionHook::insertChecksum(&Protocol::ipv4, ip->getSrcAddress(), ip->getDestAddress(), changed,
                                                  &noData);
    Packet packet("SYN", ipPacket);
    packet.replaceDataAt(changed, ip->getChunkLength(), header->getChunkLength());
    return packet.peekData();
}

} // namespace tunnelsim
