#pragma once

#include "tunnelsim/security/dtls/rules/DtlsSettings.h"
#include "tunnelsim/security/tls/shared/TlsParameters.h"

namespace tunnelsim {

/// Those of Dtls.ned.
struct DtlsParameters {
    DtlsParameters(const cComponent& module, bool overSctp, protocol::IpVersion ipVersion);

    TlsParameters tls;
    protocol::dtls::Settings endpoint;
    int mtu;
    simtime_t renegotiationInterval;
    simtime_t renegotiationPeriod;
    bool sacksImmediately;
    int64_t receiveBuffer;
    bool reconnects;
    bool endsOnTooBig = false;
    bool cookies;
    int64_t maxSessions;
    /// How many there are.
    int64_t connectionIds = int64_t{1} << 32;
};

} // namespace tunnelsim
