#pragma once

#include "tunnelsim/congestion/CongestionController.h"
#include "tunnelsim/protocol/IpVersion.h"
#include "tunnelsim/security/tls/rules/Handshake.h"

namespace tunnelsim::protocol::quic {

struct Settings {
    TlsSettings tls;
    /// Empty for quic-go's own.
    ControllerFactory controller;
    std::string scheduler = "round_robin";
    /// Of IP and UDP.
    int headerBytes = ipAndUdpBytes(IpVersion::V4);
    int initialPacketBytes = 1280;
    bool discoversPathMtu = true;
    bool usesEcn = true;
    /// The most that the window of the connection, and that of each stream, may grow to.
    int64_t maxWindow = 15 << 20;
    Duration idleTimeout = std::chrono::seconds(30);
    /// Of silence. The whole handshake may take twice as long.
    Duration handshakeTimeout = std::chrono::seconds(5);
    Duration keepAlivePeriod = std::chrono::seconds(10);
};

} // namespace tunnelsim::protocol::quic
