#pragma once

#include "tunnelsim/carrier/sctp/rules/PathMonitor.h"
#include "tunnelsim/common/Inet.h"
#include "tunnelsim/protocol/sctp/ChunkProtection.h"

#include <inet/networklayer/common/L3Address.h>

namespace tunnelsim {

struct AddressChange {
    enum class Kind { Add, Delete, Primary };

    /// Counted from when the association is established.
    simtime_t time;
    Kind kind = Kind::Add;
    L3Address address;
};

/// What an SctpCarrier decides for each of its associations. SctpCarrier.ned explains the values.
struct SctpOptions {
    /// Emits the association's statistics, and has its lines in the log.
    cSimpleModule *carrier = nullptr;
    int streams = 1;
    std::string scheduler;
    bool interleaves = false;
    int64_t sendBuffer = 0;
    int64_t reservedBuffer = 0;
    /// The host's `profile`.
    bool followsLinux = false;
    bool countsMemory = false;
    bool nagle = false;
    bool cmt = false;
    protocol::ChunkProtection protection;
    protocol::PathSettings paths;
    std::vector<L3Address> localAddresses;
    std::vector<AddressChange> addressChanges;

    /// Runs a function that writes to EV, if anybody reads the log. Its lines appear as the carrier's, because INET's
    /// own would bury them in the association's module.
    template <typename Write> void log(Write write) const
    {
        if (!getEnvir()->isLoggingEnabled())
            return;
        const cContextSwitcher context(carrier);
        write();
    }
};

} // namespace tunnelsim
