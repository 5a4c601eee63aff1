#include "tunnelsim/net/ipv6/Ipv6Fragments.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/protocol/PacketMemory.h"

#ifdef INET_WITH_IPv6

#include <inet/networklayer/common/L3Tools.h>
#include <inet/networklayer/ipv6/Ipv6ExtensionHeaders_m.h>
#include <inet/networklayer/ipv6/Ipv6Header.h>

namespace tunnelsim {

namespace {
void putHeader(Packet& packet, const Ptr<Ipv6Header>& header)
{
    header->setChunkLength(header->calculateHeaderByteLength());
    header->setPayloadLength(header->getChunkLength() - IPv6_HEADER_BYTES + packet.getDataLength());
    insertNetworkProtocolHeader(&packet, Protocol::ipv6, header);
}
} // namespace

std::vector<Packet *> Ipv6Fragments::cut(std::unique_ptr<Packet> whole, int mtu)
{
    const auto header = whole->popAtFront<Ipv6Header>();
    const int64_t step = (mtu - (header->getChunkLength() + IPv6_FRAGMENT_HEADER_LENGTH).get<B>()) / 8 * 8;
    identification++;
    std::vector<Packet *> pieces;
    for (int64_t offset = 0; whole->getByteLength() > 0; offset += step) {
        auto *piece = new Packet(whole->getName(), whole->popAtFront(B(std::min(step, whole->getByteLength()))));
        piece->copyTags(*whole);
        attachCharge(*piece, chargeOf(*whole));
        auto *place = new Ipv6FragmentHeader();
        place->setIdentification(identification);
        place->setFragmentOffset(static_cast<uint16_t>(offset));
        place->setMoreFragments(whole->getByteLength() > 0);
        const auto own = staticPtrCast<Ipv6Header>(header->dupShared());
        own->addExtensionHeader(place);
        putHeader(*piece, own);
        pieces.push_back(piece);
    }
    return pieces;
}

Ipv6Fragments::Outcome Ipv6Fragments::join(Packet& fragment)
{
    const auto header = fragment.peekAtFront<Ipv6Header>();
    const auto *place =
        static_cast<const Ipv6FragmentHeader *>(header->findExtensionHeaderByType(IP_PROT_IPv6EXT_FRAGMENT));
    const Table::Key key{ipv4Of(header->getSrcAddress()).getInt(), ipv4Of(header->getDestAddress()).getInt(),
                         header->getProtocolId(), static_cast<int>(place->getIdentification())};
    Reassembly *buffer = table.admit(protocolTime(), key, protocol::packetMemory(fragment.getByteLength()));
    if (buffer == nullptr)
        return Outcome::NoRoom;
    const B length = IPv6_HEADER_BYTES + header->getPayloadLength() - header->getChunkLength();
    buffer->data.replace(B(place->getFragmentOffset()), fragment.peekDataAt(header->getChunkLength(), length));
    if (!place->getMoreFragments())
        buffer->data.setExpectedLength(B(place->getFragmentOffset()) + length);
    buffer->isMarked = buffer->isMarked || static_cast<protocol::Ecn>(header->getEcn()) == protocol::Ecn::Ce;
    if (!buffer->data.isComplete())
        return Outcome::Kept;

    const auto own = staticPtrCast<Ipv6Header>(header->dupShared());
    delete own->removeExtensionHeader(IP_PROT_IPv6EXT_FRAGMENT);
    if (buffer->isMarked)
        own->setEcn(static_cast<short>(protocol::Ecn::Ce));
    fragment.trim();
    fragment.eraseAll();
    fragment.insertAtBack(buffer->data.getReassembledData());
    putHeader(fragment, own);
    table.erase(key);
    return Outcome::Whole;
}

} // namespace tunnelsim

#endif
