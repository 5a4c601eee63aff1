#include "tunnelsim/net/ipv6/TunnelIcmpv6.h"

#include "tunnelsim/common/IcmpMessage.h"

#ifdef INET_WITH_IPv6

#include <inet/networklayer/ipv6/Ipv6Header.h>

namespace tunnelsim {

Define_Module(TunnelIcmpv6);

// INET's own refuses a host that starts switched off.
void TunnelIcmpv6::initialize(int stage)
{
    if (stage != INITSTAGE_NETWORK_LAYER_PROTOCOLS) {
        Icmpv6::initialize(stage);
        return;
    }
    registerService(Protocol::icmpv6, gate("transportIn"), gate("transportOut"));
    registerProtocol(Protocol::icmpv6, gate("ipv6Out"), gate("ipv6In"));
}

// INET would report an MTU of 0.
void TunnelIcmpv6::sendTooBig(Packet *packet, int mtu)
{
    reportedMtu = mtu;
    sendErrorMessage(packet, ICMPv6_PACKET_TOO_BIG, 0);
}

// INET forgets the error's own IP header, and so exceeds the least MTU (RFC 4443, section 2.4).
void TunnelIcmpv6::sendErrorMessage(Packet *packet, Icmpv6Type type, int code)
{
    const B room = B(protocol::IPV6_LEAST_MTU) - IPv6_HEADER_BYTES - ICMPv6_HEADER_BYTES;
    Packet quote(nullptr, packet->peekDataAt(b(0), std::min<b>(room, packet->getDataLength())));
    Icmpv6::sendErrorMessage(&quote, type, code);
}

// INET would look for an ICMPv6 header in a later fragment too.
bool TunnelIcmpv6::validateDatagramPromptingError(Packet *packet)
{
    return headerOf(*packet).fragmentOffset > 0 || Icmpv6::validateDatagramPromptingError(packet);
}

// INET would stop the run for an error about a protocol that only a raw socket speaks.
void TunnelIcmpv6::processICMPv6Message(Packet *packet)
{
    if (icmpMessageIn(*packet).isEcho() ||
        transportProtocols.count(packet->peekDataAt<Ipv6Header>(ICMPv6_HEADER_BYTES)->getProtocolId()) > 0)
        Icmpv6::processICMPv6Message(packet);
    else
        delete packet;
}

} // namespace tunnelsim

#endif
