#pragma once

#include "tunnelsim/protocol/dtls/DtlsSettings.h"
#include "tunnelsim/security/tls/TlsParameters.h"

namespace tunnelsim {

/// Those of Dtls.ned.
struct DtlsParameters {
    explicit DtlsParameters(const cComponent& module);

    TlsParameters tls;
    protocol::dtls::Settings endpoint;
    int mtu;
    simtime_t renegotiationInterval;
    int64_t receiveBuffer;
    bool reconnects;
    bool cookies;
    int64_t maxSessions;
};

} // namespace tunnelsim
