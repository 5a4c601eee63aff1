#pragma once

#include "tunnelsim/protocol/Address.h"
#include "tunnelsim/protocol/Digest.h"
#include "tunnelsim/protocol/Time.h"
#include "tunnelsim/security/tls/rules/Handshake.h"
#include "tunnelsim/security/tls/rules/RecordSize.h"

#include <any>
#include <memory>
#include <optional>
#include <tuple>

namespace tunnelsim::protocol::dtls {

constexpr int FRAGMENT_HEADER_BYTES = 12;
constexpr int CONNECTION_ID_BYTES = 4;
constexpr int COOKIE_BYTES = 20;

using protocol::Address;
using protocol::digest;

/// What one side says of heartbeats (RFC 6520, section 2). `Off` leaves the extension out.
enum class HeartbeatMode { Off, Allowed, Forbidden };

/// Stands in for the fields of a handshake message.
struct HandshakeFields {
    HandshakeTerms terms;
    uint64_t random = 0;
    std::optional<uint64_t> cookie;
    HeartbeatMode heartbeat = HeartbeatMode::Off;
    /// The identifier that the sender wants on the records that it receives.
    std::optional<uint32_t> connectionId;
    /// Its length if it is RFC 9146's, and 0 if it is that of the dissertation's mobility.
    int connectionIdBytes = 0;
    /// The extension of the return routability check (RFC 9853).
    bool checksPaths = false;
    /// Of a KeyUpdate.
    bool requestsUpdate = false;
    /// Over SCTP each end relies on the other's. No hello has it: it only reveals a mistake in the settings.
    int acceptedEpochs = 0;
    Role sender = Role::Client;
};

/// RFC 6347, section 4.2.3. The lengths leave out the header.
struct Fragment {
    int messageSequence = 0;
    int messageBytes = 0;
    int offset = 0;
    int bytes = 0;
    std::shared_ptr<const HandshakeFields> fields;
    Content content = Content::ClientHello;

    bool endsMessage() const { return offset + bytes == messageBytes; }
};

struct HeartbeatPayload {
    static constexpr int NUMBER_BYTES = 8;

    uint64_t number = 0;
    /// Of a request that verifies an address. `number` is then a keyed hash of these two.
    std::optional<Address> address;
    Time sentAt{};

    int bytes() const { return NUMBER_BYTES + (address ? 6 + 8 : 0); }
};

/// RFC 6520, section 4. What the record has beyond the header and the payload is padding.
struct Heartbeat {
    static constexpr int HEADER_BYTES = 3;
    static constexpr int MIN_PADDING = 16;

    HeartbeatPayload payload;
    int statedPayloadBytes = 0;

    int leastBytes() const { return HEADER_BYTES + payload.bytes() + MIN_PADDING; }
};

struct HeaderFormat {
    /// DTLS 1.2's, the same with either kind of identifier, and the short one of DTLS 1.3 (RFC 9147, section 4).
    enum class Kind { Full, WithMobilityId, WithConnectionId, Unified };

    Kind kind = Kind::Full;
    int identifierBytes = 0;
    /// What a unified header has of the sequence number.
    int numberBytes = 0;

    /// A record with a unified header is the last of its datagram, and so needs no length.
    int bytes() const { return identifierBytes + (kind == Kind::Unified ? 1 + numberBytes : DTLS_HEADER_BYTES); }
};

/// An epoch and a sequence number.
using RecordNumber = std::pair<int, int64_t>;

struct Record {
    Content content = Content::ApplicationData;
    int epoch = 0;
    int64_t sequenceNumber = 0;
    std::optional<uint32_t> connectionId;
    HeaderFormat header;
    /// Stands in for the MAC: only an end that has the same keys accepts the record.
    uint64_t keys = 0;
    bool isEncrypted = false;
    int plaintextBytes = 0;
    /// Header included.
    int wireBytes = 0;

    // The plaintext is one of these, as `content` says.
    Fragment fragment;
    /// In version 1.3 a record holds as many messages as fit.
    std::vector<Fragment> furtherFragments;
    std::vector<RecordNumber> acknowledged;
    uint64_t pathCookie = 0;
    Heartbeat heartbeat;
    std::any data;

    RecordNumber number() const { return {epoch, sequenceNumber}; }

    template <typename Visit> void forEachFragment(const Visit& visit) const
    {
        if (fragment.fields)
            visit(fragment);
        for (const Fragment& further : furtherFragments)
            visit(further);
    }

    bool isHeartbeat() const { return content == Content::HeartbeatRequest || content == Content::HeartbeatResponse; }
    bool isHandshake() const { return content <= Content::ChangeCipherSpec; }
};

struct Datagram {
    Address to;
    std::vector<Record> records;
    bool dontFragment = false;

    int bytes() const
    {
        int sum = 0;
        for (const Record& record : records)
            sum += record.wireBytes;
        return sum;
    }
};

} // namespace tunnelsim::protocol::dtls
