#pragma once

#include "tunnelsim/protocol/IpVersion.h"
#include "tunnelsim/protocol/PacketCrypto.h"
#include "tunnelsim/security/tls/rules/TlsEndpoint.h"

#include <optional>

namespace tunnelsim::protocol::openvpn {

/// Before each packet in a byte stream.
constexpr int LENGTH_FIELD_BYTES = 2;

enum class Opcode { HardReset, Control, Ack, Data, Exit };

inline const char *nameOf(Opcode opcode)
{
    constexpr const char *NAMES[] = {"P_CONTROL_HARD_RESET", "P_CONTROL", "P_ACK", "P_DATA", "OCC_EXIT"};
    return NAMES[static_cast<int>(opcode)];
}

struct Packet {
    Opcode opcode = Opcode::Data;
    /// Without the two bytes of length that TCP needs.
    int wireBytes = 0;
    /// The control channel and the data channel count separately.
    int64_t id = 0;
    std::vector<int64_t> acknowledged{};
    /// The TLS records whose last byte it holds.
    std::vector<Record> records{};
    /// A control packet holds `flightBytes` of these records, from `flightOffset` on.
    std::shared_ptr<const std::vector<Record>> flight{};
    int flightOffset = 0;
    int flightBytes = 0;
    Role sender = Role::Client;
};

/// A P_DATA_V2 packet: opcode and peer, then a packet number that CBC encrypts and AEAD does not.
inline int dataPacketBytes(const PacketCrypto& crypto, int payloadBytes)
{
    constexpr int OPCODE_AND_PEER = 4;
    constexpr int PACKET_ID = 4;
    const PacketCipher& cipher = *crypto.cipher;
    if (crypto.isAead())
        return OPCODE_AND_PEER + PACKET_ID + cipher.tagBytes + payloadBytes;
    const int padding = cipher.blockBytes > 1 ? 1 : 0;
    return OPCODE_AND_PEER + crypto.mac->bytes + cipher.ivBytes +
           roundUp(PACKET_ID + payloadBytes + padding, cipher.blockBytes);
}

inline int payloadThatFits(const PacketCrypto& crypto, int packetBytes)
{
    int bytes = packetBytes;
    while (bytes > 0 && dataPacketBytes(crypto, bytes) > packetBytes)
        bytes--;
    return bytes;
}

/// The MSS that --mssfix leaves in an IPv4 SYN, so that a segment makes an IP packet of at most `mssfix` bytes. Without
/// that option it is 1492, unless the user has chosen the device's MTU.
inline int fixedMss(const PacketCrypto& crypto, bool overStream, int deviceMtu, std::optional<int> mssfix,
                    IpVersion outer = IpVersion::V4)
{
    constexpr int IP_AND_TCP = ipAndTcpBytes(IpVersion::V4);
    constexpr int USUAL_MTU = 1500;
    constexpr int USUAL_MSSFIX = 1492;
    if (!mssfix && deviceMtu != USUAL_MTU)
        return deviceMtu - IP_AND_TCP;
    const int around = overStream ? ipAndTcpBytes(outer) + LENGTH_FIELD_BYTES : ipAndUdpBytes(outer);
    return payloadThatFits(crypto, mssfix.value_or(USUAL_MSSFIX) - around) - IP_AND_TCP;
}

} // namespace tunnelsim::protocol::openvpn
