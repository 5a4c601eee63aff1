#pragma once

#include "tunnelsim/common/Inet.h"
#include "tunnelsim/protocol/SendLimit.h"

#include <optional>

namespace tunnelsim {

using protocol::SendLimit;

/// How the sending half of a connection fares, much as Linux tells it of a socket. It serves statistics, never
/// behaviour.
struct SenderState {
    /// What only a transport has that repairs losses.
    struct Recovery {
        int64_t windowBytes = 0;
        int64_t inFlightBytes = 0;
        simtime_t roundTrip;
        /// It grows whenever the peer acknowledges the oldest data.
        int64_t progress = 0;
        int64_t timeouts = 0;
        int64_t retransmissions = 0;
    };

    SendLimit limit = SendLimit::None;
    /// What this layer and those below it have taken, and not yet sent.
    int64_t unsentBytes = 0;
    std::optional<Recovery> recovery{};
};

/// A host's transport, for the sockets of applications that have no IConnection.
class ISenderStates {
  public:
    virtual ~ISenderStates() = default;
    virtual SenderState senderStateOf(int socketId) = 0;
};

} // namespace tunnelsim
