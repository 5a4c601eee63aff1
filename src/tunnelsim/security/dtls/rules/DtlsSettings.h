#pragma once

#include "tunnelsim/protocol/IpVersion.h"
#include "tunnelsim/security/dtls/rules/DtlsRecord.h"

#include <limits>
#include <optional>

namespace tunnelsim::protocol::dtls {

struct TimerSettings {
    Duration initial = std::chrono::seconds(1);
    Duration longest = std::chrono::seconds(60);
    int maxRetransmissions = 12;
};

struct HeartbeatSettings {
    HeartbeatMode mode = HeartbeatMode::Allowed;
    /// Of silence in either direction, before a request.
    Duration interval = Duration::max();
    bool discoversPathMtu = false;
    Duration discoveryInterval = std::chrono::seconds(600);
    /// Probes of one size before the next smaller one.
    int probeAttempts = 1;
    /// A faulty peer: added to the payload length that its requests state.
    int overstatedBytes = 0;
};

/// Over SCTP there are no timers, no replay check and no fragments below 2^14 bytes (Seggelmann, section 6.2.7).
struct ReliableSettings {
    /// The precautions of sections 6.2.3 to 6.2.6.
    bool drains = true;
    /// A renegotiation only brings new keys from the old secret.
    bool abbreviates = false;
};

struct Settings {
    TlsSettings tls;
    TimerSettings timer;
    HeartbeatSettings heartbeat;
    bool mobility = false;
    /// Of the connection ID that this end asks for (RFC 9146); 0 for none.
    int connectionIdBytes = 0;
    /// Without the check, a session follows any newer record to its source.
    bool checksPaths = true;
    /// In the short header of version 1.3.
    int sequenceNumberBytes = 2;
    int replayWindow = 64;
    /// The longest IP packet of a handshake, where that is less than the MTU.
    int flightMtu = std::numeric_limits<int>::max();
    /// 2 goes on accepting the previous epoch once a handshake is complete.
    int acceptedEpochs = 1;
    std::optional<ReliableSettings> reliable{};
    IpVersion ipVersion = IpVersion::V4;

    int headerBytes() const { return ipAndUdpBytes(ipVersion); }
};

} // namespace tunnelsim::protocol::dtls
