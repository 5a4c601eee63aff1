#pragma once

#include "tunnelsim/protocol/dtls/DtlsRecord.h"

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

struct Settings {
    TlsSettings tls;
    TimerSettings timer;
    HeartbeatSettings heartbeat;
    bool mobility = false;
    int replayWindow = 64;
    /// 2 goes on accepting the previous epoch once a handshake is complete.
    int acceptedEpochs = 1;
};

} // namespace tunnelsim::protocol::dtls
