#include "tunnelsim/security/quic/rules/QuicPacket.h"

namespace tunnelsim::protocol::quic {

// RFC 9000, section 19; RFC 9221, section 4.
int Frame::bytes() const
{
    constexpr int TYPE = 1;
    constexpr int TOKEN = 8;
    // Each direction has streams of its own, whose identifiers go up in fours.
    const int identifier = varintBytes(4 * int64_t{stream} + 3);
    const int data = LENGTH_BYTES + static_cast<int>(range.length());
    switch (kind) {
    case Kind::Crypto: return TYPE + varintBytes(range.start) + data;
    case Kind::Stream: return TYPE + identifier + (range.start > 0 ? varintBytes(range.start) : 0) + data;
    case Kind::Datagram: return TYPE + LENGTH_BYTES + static_cast<int>(value);
    case Kind::MaxData: return TYPE + varintBytes(value);
    case Kind::MaxStreamData: return TYPE + identifier + varintBytes(value);
    case Kind::PathChallenge:
    case Kind::PathResponse: return TYPE + TOKEN;
    case Kind::End: return TYPE + identifier + varintBytes(value) + LENGTH_BYTES;
    case Kind::Close: return TYPE + 2;
    case Kind::Ping:
    case Kind::HandshakeDone: break;
    }
    return TYPE;
}

const char *Frame::name() const
{
    constexpr const char *NAMES[] = {
        "PING",           "CRYPTO",        "STREAM",         "DATAGRAM", "MAX_DATA",        "MAX_STREAM_DATA",
        "PATH_CHALLENGE", "PATH_RESPONSE", "HANDSHAKE_DONE", "FIN",      "CONNECTION_CLOSE"};
    return NAMES[static_cast<int>(kind)];
}

int Ack::bytes() const
{
    constexpr Duration DELAY_UNIT = std::chrono::microseconds(8);
    int sum = 1 + varintBytes(largest()) + varintBytes(delay / DELAY_UNIT) + 1;
    for (size_t index = 0; index < ranges.size(); index++)
        sum += varintBytes(ranges[index].length() - 1) +
               (index > 0 ? varintBytes(ranges[index - 1].start - ranges[index].end - 1) : 0);
    return sum + (capable + marked > 0 ? varintBytes(capable) + 1 + varintBytes(marked) : 0);
}

// Section 17.
int Packet::headerBytes() const
{
    constexpr int VERSION = 4;
    const int shortHeader = 1 + destinationIdBytes + PACKET_NUMBER_BYTES;
    if (space == APPLICATION)
        return shortHeader;
    return shortHeader + VERSION + 2 + sourceIdBytes + LENGTH_BYTES + (space == INITIAL ? 1 : 0);
}

int Datagram::bytes() const
{
    int sum = 0;
    for (const Packet& packet : packets)
        sum += packet.bytes;
    return sum;
}

} // namespace tunnelsim::protocol::quic
