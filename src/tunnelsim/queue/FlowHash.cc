#include "tunnelsim/queue/FlowHash.h"

#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/protocol/Digest.h"

namespace tunnelsim {

uint64_t flowHashOf(const Packet& packet, uint64_t salt)
{
    std::optional<IpHeader> ip;
    const Chunk *next = nullptr;
    forEachElement(packet.peekData(), 0, packet.getByteLength(), [&](const ChunkPtr& element) {
        if (!ip)
            ip = asIpHeader(*element);
        else if (next == nullptr)
            next = originOf(element).whole;
    });
    if (!ip)
        return 0;
    // Only the first fragment has the ports, and all must stay in order.
    const auto *ports = ip->isFragment ? nullptr : dynamic_cast<const TransportHeaderBase *>(next);
    // On the host that wraps it, a packet of IPsec still has the hash of the socket that it came from.
    const uint64_t conversation =
        ports != nullptr ? ports->getSourcePort() << 16 | ports->getDestinationPort() : chargedSocketOf(packet);
    const uint64_t addresses = uint64_t{ipv4Of(ip->source).getInt()} << 32 | ipv4Of(ip->destination).getInt();
    return protocol::digest({salt, conversation, addresses, static_cast<uint64_t>(ip->protocol)});
}

} // namespace tunnelsim
