#pragma once

#include "tunnelsim/protocol/PacketCrypto.h"
#include "tunnelsim/protocol/Time.h"
#include "tunnelsim/protocol/Writer.h"

#include <any>
#include <optional>

namespace tunnelsim::protocol::wireguard {

/// With their numbers on the wire.
enum class Type { Initiation = 1, Response, CookieReply, Data };

/// A type, the receiver's index, a counter and a tag.
constexpr int DATA_OVERHEAD = 4 + 4 + 8 + 16;

struct Message {
    Type type = Type::Data;
    /// Stands in for the client's public key, by which the ends know each other.
    uint64_t client = 0;
    uint32_t sender = 0;
    uint32_t receiver = 0;
    /// Of an initiation.
    Time timestamp{};
    /// That of a cookie reply, or the one from which a handshake message has its second MAC.
    std::optional<uint64_t> cookie{};
    int64_t counter = 0;
    /// With the padding. A keep-alive has none.
    int plaintextBytes = 0;
    std::any data{};

    int wireBytes() const
    {
        constexpr int BYTES[] = {148, 92, 64, DATA_OVERHEAD};
        return BYTES[static_cast<int>(type) - 1] + plaintextBytes;
    }

    const char *name() const
    {
        constexpr const char *NAMES[] = {"Initiation", "Response", "CookieReply", "Data"};
        return type == Type::Data && plaintextBytes == 0 ? "KeepAlive" : NAMES[static_cast<int>(type) - 1];
    }
};

/// To a multiple of 16, but not beyond the device's MTU. That is 0 if there is no device.
inline int paddedBytes(int packetBytes, int deviceMtu)
{
    const int padded = roundUp(packetBytes, 16);
    return packetBytes <= deviceMtu ? std::min(padded, deviceMtu) : padded;
}

/// With filler for keys, MACs and all that is encrypted.
inline wire::Bytes bytesOf(const Message& message)
{
    constexpr int MAC_BYTES = 16;
    wire::Writer bytes;
    const auto littleEndian = [&](int width, uint64_t value) {
        for (int index = 0; index < width; index++)
            bytes.number(1, value >> 8 * index);
    };
    const bool isHandshake = message.type == Type::Initiation || message.type == Type::Response;
    littleEndian(4, static_cast<int>(message.type));
    if (isHandshake)
        littleEndian(4, message.sender);
    if (message.type != Type::Initiation)
        littleEndian(4, message.receiver);
    if (message.type == Type::Data)
        littleEndian(8, message.counter);
    bytes.fill(message.wireBytes() - bytes.size() - MAC_BYTES);
    return bytes.fill(MAC_BYTES, isHandshake && !message.cookie ? 0 : wire::FILLER);
}

} // namespace tunnelsim::protocol::wireguard
