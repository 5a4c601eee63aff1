#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/protocol/Ecn.h"

#include <inet/common/Protocol.h>
#include <inet/common/packet/Packet.h>
#include <inet/networklayer/common/IpProtocolId_m.h>

#include <optional>

namespace tunnelsim {

/// What the headers of IPv4 and IPv6 have in common.
struct IpHeader {
    IpVersion version;
    L3Address source;
    L3Address destination;
    IpProtocolId protocol;
    int64_t bytes;
    int64_t packetBytes;
    protocol::Ecn ecn;
    /// For IPv6: whether its source can be asked for a shorter packet.
    bool dontFragment;
    bool isFragment = false;
    int fragmentOffset = 0;
    /// Where findIpHeader() has found it.
    int64_t offset = 0;
};

/// No value if the chunk is something else.
std::optional<IpHeader> asIpHeader(const Chunk& chunk);
IpHeader headerOf(const ChunkPtr& ipPacket);
IpHeader headerOf(const Packet& ipPacket);
/// The outermost one in a frame. No value if it holds none, as ARP's does.
std::optional<IpHeader> findIpHeader(const ChunkPtr& frame);

/// A copy of a header, with another ECN field.
ChunkPtr headerWithEcn(const Chunk& header, protocol::Ecn ecn);

inline const Protocol& inetProtocol(IpVersion version)
{
    return version == IpVersion::V6 ? Protocol::ipv6 : Protocol::ipv4;
}

} // namespace tunnelsim
