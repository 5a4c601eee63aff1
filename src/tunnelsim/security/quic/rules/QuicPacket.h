#pragma once

#include "tunnelsim/protocol/Address.h"
#include "tunnelsim/protocol/Ecn.h"
#include "tunnelsim/protocol/RangeSet.h"
#include "tunnelsim/protocol/Time.h"

#include <any>
#include <memory>

namespace tunnelsim::protocol::quic {

/// Each has its own keys and packet numbers (RFC 9000, section 12.3).
enum Space { INITIAL, HANDSHAKE, APPLICATION };
constexpr Space SPACES[] = {INITIAL, HANDSHAKE, APPLICATION};

/// What a path must carry, as UDP's payload (section 14).
constexpr int LEAST_DATAGRAM = 1200;
constexpr int PACKET_NUMBER_BYTES = 2;
constexpr int LENGTH_BYTES = 2;
constexpr Duration MAX_ACK_DELAY = std::chrono::milliseconds(25);

/// Section 16.
inline int varintBytes(int64_t value)
{
    return value < 1 << 6 ? 1 : value < 1 << 14 ? 2 : value < 1 << 30 ? 4 : 8;
}

/// One write to a stream. A stream does not mark its ends: it stands in for the bytes.
struct Message {
    Range range;
    std::any data;
    int stream = 0;
    uint64_t number = 0;
    int priority = 0;
    double weight = 1;

    // These serve statistics. The times are those of its last byte.
    Time firstSentAt{};
    Time arrivedAt = Time::max();
    bool wasResent = false;
};

using MessagePtr = std::shared_ptr<Message>;

struct Frame {
    enum class Kind {
        Ping,
        Crypto,
        Stream,
        Datagram,
        MaxData,
        MaxStreamData,
        PathChallenge,
        PathResponse,
        HandshakeDone,
        /// Stands in for the FIN of every stream. Its value is the number of messages.
        End,
        /// Its value is 1 for an error.
        Close,
    };

    Kind kind = Kind::Ping;
    /// A limit, a token, or a datagram's length.
    int64_t value = 0;
    int stream = 0;
    Range range{};
    /// All that `range` has a part of.
    std::vector<MessagePtr> messages{};
    /// A datagram's.
    std::any data{};

    /// The last frame of a packet leaves its length out, if it has this kind of one.
    bool hasOptionalLength() const { return kind == Kind::Stream || kind == Kind::Datagram; }
    bool isRepeatedIfLost() const
    {
        return kind != Kind::Ping && kind != Kind::Datagram && kind != Kind::PathChallenge &&
               kind != Kind::PathResponse && kind != Kind::Close;
    }
    /// With its length.
    int bytes() const;
    const char *name() const;
};

struct Ack {
    /// Of packet numbers, the highest first.
    std::vector<Range> ranges;
    Duration delay{};
    /// The packets that have arrived with ECT(0), and with a mark.
    int64_t capable = 0;
    int64_t marked = 0;

    int64_t largest() const { return ranges.front().end - 1; }
    int bytes() const;
};

struct Packet {
    Space space = APPLICATION;
    int64_t number = 0;
    int destinationIdBytes = 0;
    int sourceIdBytes = 0;
    std::optional<Ack> ack{};
    std::vector<Frame> frames{};
    /// With the header, the padding and the tag.
    int bytes = 0;

    int headerBytes() const;
    bool elicitsAck() const { return !frames.empty() && frames.front().kind != Frame::Kind::Close; }
};

struct Datagram {
    Address to;
    /// Stands in for the connection IDs of both ends.
    uint64_t connection = 0;
    std::vector<Packet> packets{};
    Ecn ecn = Ecn::NotEct;

    int bytes() const;
};

} // namespace tunnelsim::protocol::quic
