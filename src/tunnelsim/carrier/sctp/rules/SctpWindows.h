#pragma once

#include "tunnelsim/carrier/sctp/rules/StreamQueues.h"

namespace tunnelsim::protocol {

/// The moment at which a packet has room for another chunk.
struct SendOpportunity {
    bool startsPacket = true;
    bool hasOutstandingData = false;
    int64_t peerWindow = 0;
};

/// Whether the peer's window (RFC 9260, section 6.1, rule A) or Nagle's rule holds a fragment back. With nothing
/// outstanding neither does, so a closed window is probed. `holdsShortPacket` says that Nagle's rule is on and that
/// all unsent data would not fill a packet.
inline bool mustWait(const Fragment& fragment, const SendOpportunity& opportunity, bool holdsShortPacket)
{
    const bool isHeld = holdsShortPacket && opportunity.startsPacket && fragment.isFirst();
    return opportunity.hasOutstandingData && (isHeld || fragment.bytes > opportunity.peerWindow);
}

/// Whether a receive window has grown enough for a SACK of its own (RFC 9260, section 6.2). FreeBSD and INET wait for
/// a quarter of the buffer, and Linux for an eighth.
inline bool isWorthAdvertising(int64_t window, int64_t advertisedWindow, int64_t buffer, bool followsLinux)
{
    return window - advertisedWindow >= buffer / (followsLinux ? 8 : 4);
}

/// How many full packets Linux sends at once. It lets the data in flight grow by `maxBurst` MTUs, and the packet that
/// crosses that limit still leaves. Each write is a new occasion.
inline int64_t linuxBurst(int maxBurst, int64_t mtu, int64_t fragmentBytes, int64_t occasions)
{
    return (maxBurst * mtu + fragmentBytes - 1) / fragmentBytes * occasions;
}

/// Inflates the congestion window of n flows, so that halving it leaves (n - 1/2) / n: the loss halves only one flow.
inline uint32_t windowToHalve(uint32_t window, int flows)
{
    return static_cast<uint32_t>(int64_t{window} * (2 * flows - 1) / flows);
}

/// Each idle RTO halves the congestion window, down to four packets (RFC 9260, section 7.2.1).
inline uint32_t windowAfterIdleRto(uint32_t window, uint32_t mtu)
{
    return std::min(window, std::max(window / 2, 4 * mtu));
}

} // namespace tunnelsim::protocol
