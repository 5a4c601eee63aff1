#pragma once

#include "tunnelsim/common/IpHeader.h"

namespace tunnelsim {

/// What the messages of ICMP and ICMPv6 have in common.
struct IcmpMessage {
    enum class Kind { EchoRequest, EchoReply, TooBig, OtherError };

    Kind kind = Kind::OtherError;
    int identifier = 0;
    int sequenceNumber = 0;
    int mtu = 0;

    bool isEcho() const { return kind == Kind::EchoRequest || kind == Kind::EchoReply; }
};

/// No value if the chunk is something else.
std::optional<IcmpMessage> asIcmpMessage(const Chunk& chunk);
/// The one that begins so many bytes into the packet's data.
IcmpMessage icmpMessageIn(const Packet& packet, int64_t offset = 0);

/// A report that a packet was too long, with what it quotes of that packet.
struct TooBigReport {
    int mtu;
    IpHeader quoted;
    int sourcePort;
    int destinationPort;
};

/// No value for another message, or for one that quotes no ports.
std::optional<TooBigReport> tooBigReportIn(const Packet& icmpPacket);

Packet *makeEchoRequest(IpVersion version, int identifier, int sequenceNumber, B dataSize);

inline const Protocol& icmpProtocol(IpVersion version)
{
    return version == IpVersion::V6 ? Protocol::icmpv6 : Protocol::icmpv4;
}

/// Whether IP has handed the packet up as ICMP or ICMPv6.
bool isIcmp(const Packet& packet);

} // namespace tunnelsim
