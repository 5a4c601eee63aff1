#include "tunnelsim/net/NatPacket.h"

#include <inet/networklayer/common/L3Tools.h>
#include <inet/networklayer/ipv4/IcmpHeader_m.h>
#include <inet/transportlayer/tcp_common/TcpHeader.h>

namespace tunnelsim {

namespace {
template <typename Echo> void setIdentifier(Packet& message, int identifier)
{
    const auto echo = staticPtrCast<Echo>(message.popAtFront<Echo>()->dupShared());
    echo->setIdentifier(identifier);
    message.trimFront();
    message.insertAtFront(echo);
}
} // namespace

NatPacket::NatPacket(const ChunkPtr& packet)
    : ip(staticPtrCast<Ipv4Header>(Packet("", packet).peekAtFront<Ipv4Header>()->dupShared())),
      payload(slice(packet, lengthOf(ip), lengthOf(packet) - lengthOf(ip)))
{
}

template <typename Header> const Header *NatPacket::header() const
{
    const Chunk *first = nullptr;
    if (!isLaterFragment())
        forEachElement(payload, 0, 1, [&](const ChunkPtr& element) { first = originOf(element).whole; });
    return dynamic_cast<const Header *>(first);
}

bool NatPacket::hasKnownProtocol() const
{
    const IpProtocolId id = ip->getProtocolId();
    return id == IP_PROT_UDP || id == IP_PROT_TCP || id == IP_PROT_ICMP;
}

bool NatPacket::hasPorts() const
{
    if (ip->getProtocolId() == IP_PROT_ICMP)
        return header<IcmpEchoRequest>() != nullptr || isPingReply();
    return hasKnownProtocol() && !isLaterFragment();
}

bool NatPacket::isPingReply() const
{
    return header<IcmpEchoReply>() != nullptr;
}

NatPacket::Endpoint NatPacket::endpoint(bool ofSource) const
{
    using Kind = protocol::NatTable::Kind;
    const uint32_t address = (ofSource ? ip->getSrcAddress() : ip->getDestAddress()).getInt();
    if (const auto *request = header<IcmpEchoRequest>())
        return {Kind::Ping, address, ofSource ? request->getIdentifier() : -1};
    if (const auto *reply = header<IcmpEchoReply>())
        return {Kind::Ping, address, ofSource ? -1 : reply->getIdentifier()};
    const auto *ports = header<TransportHeaderBase>();
    return {ip->getProtocolId() == IP_PROT_TCP ? Kind::Tcp : Kind::Udp, address,
            static_cast<int>(ofSource ? ports->getSourcePort() : ports->getDestinationPort())};
}

protocol::NatTcpFlags NatPacket::tcpFlags() const
{
    const auto *segment = header<tcp::TcpHeader>();
    if (segment == nullptr)
        return {};
    return {segment->getSynBit(), segment->getFinBit(), segment->getRstBit()};
}

void NatPacket::setPort(bool ofSource, int port)
{
    if (ip->getProtocolId() != IP_PROT_ICMP) {
        payload = withPort(payload, ofSource, port);
        return;
    }
    Packet message("", payload);
    if (isPingReply())
        setIdentifier<IcmpEchoReply>(message, port);
    else
        setIdentifier<IcmpEchoRequest>(message, port);
    payload = message.peekData();
}

bool NatPacket::editQuotation(const std::function<bool(NatPacket&)>& edit)
{
    const auto *icmp = header<IcmpHeader>();
    if (icmp == nullptr || (icmp->getType() != ICMP_DESTINATION_UNREACHABLE && icmp->getType() != ICMP_TIME_EXCEEDED &&
                            icmp->getType() != ICMP_PARAMETER_PROBLEM))
        return false;
    Packet message("", payload);
    const auto error = message.popAtFront<IcmpHeader>();
    NatPacket quoted(message.peekData());
    if (!quoted.hasPorts() || !edit(quoted))
        return false;
    quoted.writeTo(message);
    message.insertAtFront(error);
    payload = message.peekData();
    return true;
}

void NatPacket::writeTo(Packet& packet) const
{
    packet.eraseAll();
    packet.insertAtBack(payload);
    insertNetworkProtocolHeader(&packet, Protocol::ipv4, ip);
}

} // namespace tunnelsim
