#pragma once

#include "tunnelsim/protocol/Time.h"
#include "tunnelsim/security/openvpn/rules/DataFormat.h"
#include "tunnelsim/security/tls/rules/TlsEndpoint.h"

namespace tunnelsim::protocol::openvpn {

/// With the defaults of OpenVPN 2.6. As there, 0 switches a keep-alive timer or a limit of a key off.
struct Settings {
    TlsSettings tls;
    DataFormat format;
    Duration initialTimeout = std::chrono::seconds(2);
    Duration handshakeWindow = std::chrono::seconds(60);
    IpVersion ipVersion = IpVersion::V4;
    bool overStream = false;
    bool tlsCrypt = false;
    Duration ping{};
    Duration pingRestart{};
    Duration renegotiateAfter = std::chrono::hours(1);
    int64_t renegotiateBytes = 0;
    int64_t renegotiatePackets = 0;
    Duration transitionWindow = std::chrono::hours(1);

    /// What both ends must agree on.
    std::string description() const
    {
        return format.crypto.description() + (tlsCrypt ? ", tlsCrypt" : "") +
               (format.fragmentLimit > 0 ? ", fragment" : "") + (format.isTap ? ", a TAP device" : "");
    }
};

} // namespace tunnelsim::protocol::openvpn
