#include "tunnelsim/common/IcmpMessage.h"

#include "tunnelsim/common/IpPackets.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/packet/chunk/ByteCountChunk.h>
#include <inet/networklayer/ipv4/Icmp.h>

#ifdef INET_WITH_IPv6
#include <inet/networklayer/icmpv6/Icmpv6.h>
#endif

namespace tunnelsim {

namespace {
using Kind = IcmpMessage::Kind;

constexpr int HEADER_BYTES = 8;

template <typename Request, typename Reply> IcmpMessage readEcho(const Chunk& chunk)
{
    if (const auto *request = dynamic_cast<const Request *>(&chunk))
        return {Kind::EchoRequest, request->getIdentifier(), request->getSeqNumber()};
    if (const auto *reply = dynamic_cast<const Reply *>(&chunk))
        return {Kind::EchoReply, reply->getIdentifier(), reply->getSeqNumber()};
    return {};
}

template <typename Module, typename Request> void putRequest(Packet& packet, int identifier, int sequenceNumber)
{
    const auto request = makeShared<Request>();
    request->setIdentifier(identifier);
    request->setSeqNumber(sequenceNumber);
    Module::insertChecksum(CHECKSUM_DECLARED_CORRECT, request, &packet);
    packet.insertAtFront(request);
}
} // namespace

std::optional<IcmpMessage> asIcmpMessage(const Chunk& chunk)
{
    if (const auto *tooBig = dynamic_cast<const IcmpPtb *>(&chunk))
        return IcmpMessage{Kind::TooBig, 0, 0, tooBig->getMtu()};
    if (dynamic_cast<const IcmpHeader *>(&chunk) != nullptr)
        return readEcho<IcmpEchoRequest, IcmpEchoReply>(chunk);
#ifdef INET_WITH_IPv6
    if (const auto *tooBig = dynamic_cast<const Icmpv6PacketTooBigMsg *>(&chunk))
        return IcmpMessage{Kind::TooBig, 0, 0, tooBig->getMTU()};
    if (dynamic_cast<const Icmpv6Header *>(&chunk) != nullptr)
        return readEcho<Icmpv6EchoRequestMsg, Icmpv6EchoReplyMsg>(chunk);
#endif
    return std::nullopt;
}

IcmpMessage icmpMessageIn(const Packet& packet, int64_t offset)
{
    std::optional<IcmpMessage> message;
    forEachElement(packet.peekData(), offset, 1,
                   [&](const ChunkPtr& first) { message = asIcmpMessage(*originOf(first).whole); });
    return message.value();
}

std::optional<TooBigReport> tooBigReportIn(const Packet& icmpPacket)
{
    const IcmpMessage message = icmpMessageIn(icmpPacket);
    if (message.kind != Kind::TooBig)
        return std::nullopt;
    const ChunkPtr quote = slice(icmpPacket.peekData(), HEADER_BYTES, icmpPacket.getByteLength() - HEADER_BYTES);
    const IpHeader quoted = headerOf(quote);
    const auto *ports = transportHeaderOf(slice(quote, quoted.bytes, lengthOf(quote) - quoted.bytes));
    if (ports == nullptr)
        return std::nullopt;
    return TooBigReport{message.mtu, quoted, static_cast<int>(ports->getSourcePort()),
                        static_cast<int>(ports->getDestinationPort())};
}

Packet *makeEchoRequest(IpVersion version, int identifier, int sequenceNumber, B dataSize)
{
    auto *packet = new Packet("EchoRequest", makeShared<ByteCountChunk>(dataSize));
    if (version == IpVersion::V4)
        putRequest<Icmp, IcmpEchoRequest>(*packet, identifier, sequenceNumber);
#ifdef INET_WITH_IPv6
    else
        putRequest<Icmpv6, Icmpv6EchoRequestMsg>(*packet, identifier, sequenceNumber);
#endif
    packet->addTag<PacketProtocolTag>()->setProtocol(&icmpProtocol(version));
    return packet;
}

bool isIcmp(const Packet& packet)
{
    const Protocol *protocol = packet.getTag<PacketProtocolTag>()->getProtocol();
    return protocol == &Protocol::icmpv4 || protocol == &Protocol::icmpv6;
}

} // namespace tunnelsim
