#pragma once

#include "tunnelsim/common/Inet.h"
#include "tunnelsim/security/tls/rules/Handshake.h"

namespace tunnelsim {

/// What TLS and DTLS share, and the ticket that a module's next client offers.
struct TlsParameters {
    protocol::TlsSettings settings;
    bool keepsTickets = false;
    int ticketBytes = 0;

    void keepTicket(int bytes)
    {
        if (keepsTickets && bytes > 0)
            ticketBytes = bytes;
    }
};

/// Those of TlsBase.ned.
TlsParameters readTlsParameters(const cComponent& module);
/// Reads all but `suite`, `certificateKey`, `certificateChain` and `group`.
TlsParameters readTlsParameters(const cComponent& module, const protocol::TlsSettings& suitesAndKeys);
protocol::Group readGroup(const cComponent& module, const protocol::CipherSuite& suite);

} // namespace tunnelsim
