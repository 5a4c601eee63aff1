#pragma once

#include "tunnelsim/common/Handovers.h"

#include <optional>
#include <unordered_map>

namespace inet {
class NetworkInterface;
class Packet;
} // namespace inet

namespace tunnelsim {

/// An output gate whose packets skip INET's dispatchers. A packet passes up to five of those between two protocols, in
/// no time and no event, and each looks up the same tags. This gate asks them once for each destination, and hands the
/// packet over where it can.
class ShortcutGate : public cGate {
  public:
    /// The way to one destination. It lasts as long as the gate.
    struct Way {
        /// The last dispatcher's output.
        cGate *last = nullptr;
        /// Where the way ends, or -1 if anything before that could delay or change a packet. A script may delete the
        /// module.
        int receiverId = -1;
        int gateId = -1;
        /// One that the packet enters, and that drops it while it is down.
        const NetworkInterface *interface = nullptr;
    };

    bool deliver(cMessage *message, const SendOptions& options, simtime_t time) override;
    /// Null if the packet has to take the long way.
    const Way *wayFor(Packet& packet);
    /// As the module's send(), for a packet with the same tags as the one for which wayFor() gave `way`.
    void send(Packet *packet, const Way *way);

  private:
    static bool handOver(Packet *packet, const Way& way);
    Way findWay(Packet& packet);

    HopWatch hops;
    std::optional<bool> leadsToDispatcher;
    std::unordered_map<int64_t, Way> ways;
};

/// A module whose outputs are ShortcutGates.
template <typename Base> class WithShortcuts : public WithHandovers<Base> {
  protected:
    cGate *createGateObject(cGate::Type type) override
    {
        return type == cGate::OUTPUT ? new ShortcutGate() : Base::createGateObject(type);
    }
};

} // namespace tunnelsim
