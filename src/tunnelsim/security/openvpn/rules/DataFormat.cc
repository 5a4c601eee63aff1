#include "tunnelsim/security/openvpn/rules/DataFormat.h"

#include "tunnelsim/security/openvpn/rules/Packet.h"

#include <algorithm>

namespace tunnelsim::protocol::openvpn {

namespace {
constexpr int ETHERNET_HEADER_BYTES = 14;
/// What mssfix keeps free for that header: the default of --tun-mtu-extra.
constexpr int TAP_ALLOWANCE_BYTES = 32;
/// With --fragment every packet has it, also one with a whole frame.
constexpr int FRAGMENT_HEADER_BYTES = 4;
constexpr int MOST_FRAGMENTS = 32;
/// Every fragment but the last is a multiple of this.
constexpr int FRAGMENT_UNIT = 4;

int inWholeUnits(int bytes)
{
    return bytes - bytes % FRAGMENT_UNIT;
}
} // namespace

int DataFormat::frameHeaderBytes() const
{
    return isTap ? ETHERNET_HEADER_BYTES : 0;
}

// P_DATA_V2: opcode and peer, then a packet number that CBC encrypts and AEAD does not.
int DataFormat::packetBytes(int frameBytes) const
{
    constexpr int OPCODE_AND_PEER = 4;
    constexpr int PACKET_ID = 4;
    const int payloadBytes = frameBytes + (fragmentLimit > 0 ? FRAGMENT_HEADER_BYTES : 0);
    const PacketCipher& cipher = *crypto.cipher;
    if (crypto.isAead())
        return OPCODE_AND_PEER + PACKET_ID + cipher.tagBytes + payloadBytes;
    const int padding = cipher.blockBytes > 1 ? 1 : 0;
    return OPCODE_AND_PEER + crypto.mac->bytes + cipher.ivBytes +
           roundUp(PACKET_ID + payloadBytes + padding, cipher.blockBytes);
}

int DataFormat::frameThatFits(int mostBytes) const
{
    int bytes = mostBytes;
    while (bytes > 0 && packetBytes(bytes) > mostBytes)
        bytes--;
    return bytes;
}

std::vector<int> DataFormat::cut(int frameBytes) const
{
    if (fragmentLimit == 0 || packetBytes(frameBytes) <= fragmentLimit)
        return {frameBytes};
    const int room = frameThatFits(fragmentLimit);
    int size = inWholeUnits(room);
    // Where the last part would be less than three quarters of a full one, all share what it lacks.
    if (const int rest = frameBytes % size; rest > 0 && rest < size * 3 / 4)
        size = std::min(size, roundUp(room - (room - rest) / (frameBytes / size + 1), FRAGMENT_UNIT));
    std::vector<int> parts;
    for (int left = frameBytes; left > 0; left -= size)
        parts.push_back(std::min(left, size));
    return parts;
}

int DataFormat::longestInOne(int mostBytes) const
{
    const int limit = fragmentLimit > 0 ? std::min(mostBytes, fragmentLimit) : mostBytes;
    return std::max(frameThatFits(limit) - frameHeaderBytes(), 0);
}

int DataFormat::longest(int carrierBytes) const
{
    if (fragmentLimit == 0 || fragmentLimit > carrierBytes)
        return longestInOne(carrierBytes);
    return MOST_FRAGMENTS * inWholeUnits(frameThatFits(fragmentLimit)) - frameHeaderBytes();
}

int DataFormat::fixedMss(bool overStream, int deviceMtu, std::optional<int> mssfix, IpVersion outer) const
{
    constexpr int IP_AND_TCP = ipAndTcpBytes(IpVersion::V4);
    constexpr int USUAL_MTU = 1500;
    constexpr int USUAL_MSSFIX = 1492;
    if (!mssfix && fragmentLimit > 0)
        mssfix = fragmentLimit;
    if (!mssfix && deviceMtu != USUAL_MTU)
        return deviceMtu - IP_AND_TCP;
    const int around = overStream ? ipAndTcpBytes(outer) + LENGTH_FIELD_BYTES : ipAndUdpBytes(outer);
    return frameThatFits(mssfix.value_or(USUAL_MSSFIX) - around) - (isTap ? TAP_ALLOWANCE_BYTES : 0) - IP_AND_TCP;
}

} // namespace tunnelsim::protocol::openvpn
