#pragma once

namespace tunnelsim::protocol {

/// Why a sender is not sending just now. A recorded timeline has these numbers, so new ones go at the end.
enum class SendLimit {
    /// It has sent all that it was given.
    None,
    Handshake,
    CongestionWindow,
    PeerWindow,
    /// All of the buffer is under way, so the writer cannot add more.
    SendBuffer,
    Pacing,
    /// Its packets wait in the host's own queue.
    HostQueue,
    /// Nagle's rule holds a short segment until a single one is acknowledged, which the peer may delay.
    Nagle,
    /// That of a security layer with flow control of its own.
    ChannelWindow,
    /// A tunnel's program sleeps until the rest of a record has come.
    BlockedRead,
    /// A tunnel has no connection.
    Down
};

} // namespace tunnelsim::protocol
