#include "tunnelsim/queue/FlowHash.h"

#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/protocol/Digest.h"

namespace tunnelsim {

uint64_t flowHashOf(const Packet& packet, uint64_t salt)
{
    const Ipv4Header *ip = nullptr;
    const Chunk *next = nullptr;
    forEachElement(packet.peekData(), 0, packet.getByteLength(), [&](const ChunkPtr& element) {
        if (ip == nullptr)
            ip = dynamic_cast<const Ipv4Header *>(element.get());
        else if (next == nullptr)
            next = originOf(element).whole;
    });
    if (ip == nullptr)
        return 0;
    // Only the first fragment has the ports, and all must stay in order.
    const auto *ports = ip->isFragment() ? nullptr : dynamic_cast<const TransportHeaderBase *>(next);
    // On the host that wraps it, a packet of IPsec still has the hash of the socket that it came from.
    const uint64_t conversation =
        ports != nullptr ? ports->getSourcePort() << 16 | ports->getDestinationPort() : chargedSocketOf(packet);
    const uint64_t addresses = uint64_t{ip->getSrcAddress().getInt()} << 32 | ip->getDestAddress().getInt();
    return protocol::digest({salt, conversation, addresses, static_cast<uint64_t>(ip->getProtocolId())});
}

} // namespace tunnelsim
