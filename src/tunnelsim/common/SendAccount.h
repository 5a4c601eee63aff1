#pragma once

#include "tunnelsim/common/Inet.h"

#include <functional>
#include <memory>

namespace inet {
class NetworkInterface;
class Packet;
} // namespace inet

namespace tunnelsim {

/// A packet's share of a SendAccount. It is given back when its last holder is deleted, wherever that happens.
/// It points to the number of the socket.
using Charge = std::shared_ptr<const uint64_t>;

/// What a socket has sent that is still in its host. Linux holds a socket back by this sum, so that it does not fill
/// the host's own queue.
class SendAccount {
  public:
    /// `onRelease` runs in the context of whichever module lets go of a packet, and never outside an event.
    explicit SendAccount(std::function<void()> onRelease);

    int64_t held() const { return state->held; }
    /// The packet counts until it, or the last of its fragments, is dropped or leaves the interface's queue.
    void charge(Packet& packet, int64_t amount);

  private:
    struct State {
        std::function<void()> onRelease;
        uint64_t socket;
        int64_t held = 0;
    };

    struct Share;

    std::shared_ptr<State> state;
};

/// Null if the packet has none, as a copy of a packet never has.
Charge chargeOf(const Packet& packet);
/// The same, but it leaves the packet. Discarding the result releases the packet's socket.
Charge takeCharge(Packet& packet);
void attachCharge(Packet& packet, Charge charge);
/// A number for the socket that the packet still counts for, or 0.
uint64_t chargedSocketOf(const Packet& packet);

/// The driver of an interface that has no queue of its own.
class IChargeKeeper {
  public:
    virtual ~IChargeKeeper() = default;
    /// Whether a packet's charge goes on with the packet that it is wrapped in.
    virtual bool keepsCharges() const = 0;
    /// As Service::isTransform.
    virtual bool isTransform() const = 0;
};

/// Whether a packet that is routed to this interface may wait in the host while it is still charged.
bool keepsCharges(const NetworkInterface& interface);
/// Whether TCP may hand it several segments at once.
bool takesBursts(const NetworkInterface& interface);

} // namespace tunnelsim
