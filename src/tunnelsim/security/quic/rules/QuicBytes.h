#pragma once

#include "tunnelsim/protocol/Writer.h"
#include "tunnelsim/security/quic/rules/QuicPacket.h"

namespace tunnelsim::protocol::quic {

/// The headers of its packets. QUIC hides all else, and the packet numbers too, so that is filler.
inline wire::Bytes bytesOf(const Datagram& datagram)
{
    constexpr int TWO_BYTE_VARINT = 0x4000;
    const auto identifier = [&](int bytes) -> wire::Bytes { return wire::Writer().number(bytes, datagram.connection); };
    wire::Writer all;
    for (const Packet& packet : datagram.packets) {
        wire::Writer header;
        if (packet.space == APPLICATION)
            header.number(1, 0x40).add(identifier(packet.destinationIdBytes));
        else
            header.number(1, packet.space == INITIAL ? 0xc0 : 0xe0)
                .number(4, 1)
                .counted(1, identifier(packet.destinationIdBytes))
                .counted(1, identifier(packet.sourceIdBytes))
                .number(packet.space == INITIAL ? 1 : 0, 0)
                .number(LENGTH_BYTES, TWO_BYTE_VARINT | (packet.bytes - packet.headerBytes() + PACKET_NUMBER_BYTES));
        all.add(wire::part(header, 0, packet.bytes));
    }
    return all;
}

} // namespace tunnelsim::protocol::quic
