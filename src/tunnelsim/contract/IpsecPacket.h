#pragma once

#include "tunnelsim/protocol/Address.h"

#include <cstdint>
#include <functional>
#include <utility>

namespace tunnelsim {

/// RFC 7296, section 2.23.
constexpr int IKE_PORT = 500;
constexpr int NAT_TRAVERSAL_PORT = 4500;

/// What an IpCarrier must know of the messages that it carries. Their chunk derives from this.
struct IpsecPacket {
    /// The carrier's `port`. It finds the tunnel, as an SPI or an identity does.
    uint32_t spi = 0;
    /// The IKE SA that it belongs to, or 0 with static keys.
    uint64_t session = 0;
    bool startsSession = false;
    /// The sender's port, or 0 if it travels straight in IP.
    int udpPort = 0;
};

/// What IKE needs of an IpCarrier beside its connections.
class IIkeCarrier {
  public:
    virtual ~IIkeCarrier() = default;

    /// Opens IKE's ports, and makes each session a connection. Call it in INITSTAGE_LOCAL. A client's
    /// `onRoutesChanged` runs when endsOf() may have another answer.
    virtual void serveIke(std::function<void()> onRoutesChanged) = 0;
    /// That of the connection which has just been made or offered.
    virtual uint64_t newestSession() const = 0;
    /// Where this end sends from and to. Both are unspecified if the session has ended.
    virtual std::pair<protocol::Address, protocol::Address> endsOf(uint64_t session) const = 0;
};

} // namespace tunnelsim
