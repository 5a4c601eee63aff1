#pragma once

#include "tunnelsim/protocol/IpVersion.h"
#include "tunnelsim/protocol/PacketCrypto.h"

namespace tunnelsim::protocol::ipsec {

enum class Protocol { Esp, Ah };
enum class Mode { Transport, Tunnel };

/// A security association, as far as it decides sizes. All lengths are of whole IP packets.
struct Association {
    Protocol protocol = Protocol::Esp;
    Mode mode = Mode::Tunnel;
    PacketCrypto crypto;
    /// Of the header that goes before the protected packet.
    IpVersion version = IpVersion::V4;
    /// RFC 3948.
    bool isInUdp = false;

    bool operator==(const Association& other) const
    {
        return protocol == other.protocol && mode == other.mode && crypto.cipher == other.crypto.cipher &&
               (crypto.isAead() || crypto.mac == other.crypto.mac);
    }

    int udpBytes() const { return isInUdp ? 8 : 0; }
    int checkBytes() const { return crypto.isAead() ? crypto.cipher->tagBytes : crypto.mac->truncatedBytes; }

    /// RFC 4302, sections 2 and 3.3.3.2.1.
    int ahBytes() const { return roundUp(12 + checkBytes(), version == IpVersion::V6 ? 8 : 4); }

    /// RFC 4303, section 2. `headerBytes` are the packet's own.
    int protectedBytes(int packetBytes, int headerBytes = ipHeaderBytes(IpVersion::V4)) const
    {
        constexpr int SPI_AND_SEQUENCE = 8;
        constexpr int ESP_TRAILER = 2;
        constexpr int ALIGNMENT = 4;
        const int outerHeader = mode == Mode::Tunnel ? ipHeaderBytes(version) : headerBytes;
        const int payload = mode == Mode::Tunnel ? packetBytes : packetBytes - headerBytes;
        if (protocol == Protocol::Ah)
            return outerHeader + ahBytes() + payload;
        const int block = roundUp(crypto.cipher->blockBytes, ALIGNMENT);
        return outerHeader + udpBytes() + SPI_AND_SEQUENCE + crypto.cipher->ivBytes +
               roundUp(payload + ESP_TRAILER, block) + checkBytes();
    }

    /// The longest packet that fits an MTU once it is protected.
    int innerMtu(int mtu) const
    {
        int bytes = mtu;
        while (bytes > ipHeaderBytes(version) && protectedBytes(bytes) > mtu)
            bytes--;
        return bytes;
    }

    /// What both ends must agree on.
    std::string description() const
    {
        return std::string(protocol == Protocol::Esp ? "ESP" : "AH") +
               (mode == Mode::Tunnel ? " tunnel, " : " transport, ") +
               (protocol == Protocol::Esp ? crypto.description() : crypto.mac->name);
    }
};

} // namespace tunnelsim::protocol::ipsec
