#pragma once

#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/security/ssh/rules/SshChannel.h"
#include "tunnelsim/security/ssh/rules/SshTransport.h"

namespace tunnelsim {

/// The parameters of an Ssh module, checked against the transport below it. Ssh.ned explains them.
struct SshSettings {
    static SshSettings read(const cModule& module, const Service& below);

    /// The most channel data whose packet has at most `wireBytes`.
    int64_t dataThatFits(int64_t wireBytes) const;

    protocol::ssh::TransportSettings transport;
    protocol::ssh::ChannelSettings channel;
    /// Without a value, the peer's window is the limit.
    std::optional<int64_t> inputBuffer;
    int streams = 1;
    bool fitsPacketsToMtu = false;
    bool keepBoundaries = false;
    bool setsNoDelay = true;
    bool weighted = false;
    simtime_t rekeyInterval;
    simtime_t idleTimeout;
};

} // namespace tunnelsim
