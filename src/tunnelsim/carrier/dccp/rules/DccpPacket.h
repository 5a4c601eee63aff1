#pragma once

#include "tunnelsim/protocol/Writer.h"

#include <array>
#include <optional>

namespace tunnelsim::protocol::dccp {

/// With their numbers on the wire (RFC 4340, section 5.1).
enum class Type { Request, Response, Data, Ack, DataAck, CloseReq, Close, Reset, Sync, SyncAck };
enum class ResetCode { Closed = 1, Aborted = 2, NoConnection = 3, PacketError = 4, ConnectionRefused = 7 };

/// The features that change during a connection. Each end sets its own, and the peer only confirms them.
enum Feature { AckRatio, SequenceWindow };
constexpr std::array<Feature, 2> FEATURES{AckRatio, SequenceWindow};
using FeatureValues = std::array<std::optional<int64_t>, FEATURES.size()>;
constexpr std::array<int64_t, FEATURES.size()> INITIAL_VALUES{2, 100};

/// What Linux keeps free in a packet: the generic header, and 40 bytes for the acknowledgement and options.
constexpr int RESERVED_BYTES = 56;

/// A packet without its ports and its data. Numbers have 48 bits, and start so low that they never wrap.
struct Header {
    Type type = Type::Data;
    int64_t number = 0;
    int64_t acknowledged = 0;
    ResetCode resetCode = ResetCode::Closed;

    /// Whether it has its step of the handshake's feature negotiation, whose outcome is always the same.
    bool negotiates = false;
    std::optional<uint32_t> timestamp{};
    std::optional<uint32_t> timestampEcho{};
    FeatureValues changes{};
    FeatureValues confirms{};
    /// Runs of packets, from `acknowledged` backwards.
    wire::Bytes ackVector{};

    bool hasData() const { return type == Type::Data || type == Type::DataAck; }
    bool hasAck() const { return type != Type::Request && type != Type::Data; }
    const char *name() const;
    int wireBytes() const;
};

/// With a checksum of zero.
wire::Bytes bytesOf(const Header& header, int sourcePort, int destinationPort);

/// The answer of a host that keeps no state for this packet (RFC 4340, section 8.3.1).
Header resetFor(const Header& packet, ResetCode code);

} // namespace tunnelsim::protocol::dccp
