#include "tunnelsim/contract/MssClamp.h"

#include "tunnelsim/common/IpHeader.h"

#include <inet/common/packet/Packet.h>
#include <inet/transportlayer/tcp_common/TcpChecksumInsertionHook.h>
#include <inet/transportlayer/tcp_common/TcpHeader.h>

namespace tunnelsim {

ChunkPtr withMssAtMost(const ChunkPtr& ipPacket, int mss)
{
    // A SYN has no data, so most packets need no closer look.
    constexpr int LONGEST_HEADERS = 60 + 60;
    if (lengthOf(ipPacket) > LONGEST_HEADERS)
        return ipPacket;
    const IpHeader ip = headerOf(ipPacket);
    if (ip.protocol != IP_PROT_TCP || ip.isFragment)
        return ipPacket;
    const auto header = ipPacket->peek<tcp::TcpHeader>(Chunk::ForwardIterator(B(ip.bytes)));
    if (!header->getSynBit())
        return ipPacket;

    mss -= protocol::bytesBeyondIpv4(ip.version);
    const auto changed = staticPtrCast<tcp::TcpHeader>(header->dupShared());
    for (size_t index = 0; index < changed->getHeaderOptionArraySize(); index++)
        if (auto *option = dynamic_cast<tcp::TcpOptionMaxSegmentSize *>(changed->getHeaderOptionForUpdate(index)))
            option->setMaxSegmentSize(static_cast<uint16_t>(std::min<int>(option->getMaxSegmentSize(), mss)));
    Packet noData;
    tcp::TcpChecksumInsertionHook::insertChecksum(&inetProtocol(ip.version), ip.source, ip.destination, changed,
                                                  &noData);
    Packet packet("SYN", ipPacket);
    packet.replaceDataAt(changed, B(ip.bytes), header->getChunkLength());
    return packet.peekData();
}

} // namespace tunnelsim
