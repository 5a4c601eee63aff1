#include "tunnelsim/inspection/PacketBytes.h"

#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/inspection/Elements.h"

#include <inet/common/checksum/Checksum.h>
#include <inet/common/packet/chunk/BytesChunk.h>
#include <inet/networklayer/ipv4/IcmpHeader_m.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>

namespace tunnelsim {

namespace {
using wire::Bytes;
using wire::Writer;

constexpr size_t IP_CHECKSUM_AT = 10;
constexpr size_t ICMP_CHECKSUM_AT = 2;

void putChecksum(Bytes& bytes, size_t at, const Bytes& covered)
{
    const uint16_t sum = internetChecksum(covered);
    bytes.at(at) = static_cast<uint8_t>(sum >> 8);
    bytes.at(at + 1) = static_cast<uint8_t>(sum);
}

/// As many of the chunk's first bytes as are no filler. IP is what every protocol runs on, so it has no view.
Bytes knownBytes(const Chunk& chunk)
{
    if (const auto *header = dynamic_cast<const Ipv4Header *>(&chunk)) {
        Bytes bytes = withZeroChecksum(*header);
        putChecksum(bytes, IP_CHECKSUM_AT, bytes);
        return bytes;
    }
    const std::optional<IcmpMessage> icmp = asIcmpMessage(chunk);
    // INET has no serializer for ICMPv6's "packet too big".
    if (icmp && icmp->kind == IcmpMessage::Kind::TooBig && dynamic_cast<const IcmpHeader *>(&chunk) == nullptr)
        return Writer().number(1, 2).number(3, 0).number(4, icmp->mtu);
    if (icmp || asIpHeader(chunk))
        return serialized(chunk.dupShared());
    if (const auto *literal = dynamic_cast<const BytesChunk *>(&chunk))
        return literal->getBytes();
    return viewOf(chunk)->bytes();
}

/// What a checksum covers beside the segment, in an order that gives the same sum for both versions.
Bytes withPseudoHeader(const Bytes& segment, const IpHeader& ip, const Bytes& header)
{
    const Bytes addresses = ip.version == IpVersion::V6 ? wire::part(header, 8, 32) : wire::part(header, 12, 8);
    return Writer().add(addresses).number(2, ip.protocol).counted(2, segment);
}

Bytes bytesOfElements(Elements::const_iterator next, Elements::const_iterator end)
{
    Writer bytes;
    for (; next != end; ++next) {
        const auto [whole, offset] = originOf(*next);
        if (const std::optional<Bytes> both = next + 1 != end ? viewOf(**next)->bytesWith(*next[1]) : std::nullopt) {
            bytes.add(*both);
            ++next;
        }
        else
            bytes.add(wire::part(knownBytes(*whole), offset, lengthOf(*next)));
    }
    return bytes;
}
} // namespace

Bytes serialized(const ChunkPtr& chunk)
{
    MemoryOutputStream stream;
    Chunk::serialize(stream, chunk);
    return stream.getData();
}

Bytes bytesOf(const ChunkPtr& data)
{
    const Elements elements = elementsOf(data);
    const std::optional<IpHeader> ip = elements.size() < 2 ? std::nullopt : asIpHeader(*elements.front());
    if (!ip || ip->isFragment || ip->packetBytes != lengthOf(data))
        return bytesOfElements(elements.begin(), elements.end());
    const Bytes header = knownBytes(*elements.front());
    Bytes segment = bytesOfElements(elements.begin() + 1, elements.end());
    if (ip->protocol == IP_PROT_ICMP || ip->protocol == IP_PROT_IPv6_ICMP) {
        segment.at(ICMP_CHECKSUM_AT) = segment.at(ICMP_CHECKSUM_AT + 1) = 0;
        putChecksum(segment, ICMP_CHECKSUM_AT,
                    ip->protocol == IP_PROT_ICMP ? segment : withPseudoHeader(segment, *ip, header));
    }
    else if (const std::optional<size_t> at = viewOf(*originOf(elements[1]).whole)->checksumOffset())
        putChecksum(segment, *at, withPseudoHeader(segment, *ip, header));
    return Writer().add(header).add(segment);
}

} // namespace tunnelsim
