#pragma once

#include "tunnelsim/common/Shortcut.h"

#include <inet/common/packet/Packet.h>

namespace tunnelsim {

/// Packets that leave a module by the same ShortcutGate with the same tags. They share one set of those, which INET
/// copies only for a module that changes it.
class PacketSeries {
  public:
    /// The series has the tags of this packet.
    PacketSeries(cGate *gate, Packet& model)
        : gate(check_and_cast<ShortcutGate *>(gate)), tags(model.getTags()), way(this->gate->wayFor(model))
    {
    }

    void label(Packet& packet) const { packet.getTags() = tags; }
    /// In the context of the gate's module, which must own the packet.
    void sendLabelled(Packet *packet) const { gate->send(packet, way); }

    void send(Packet *packet) const
    {
        label(*packet);
        sendLabelled(packet);
    }

  private:
    ShortcutGate *gate;
    SharingTagSet tags;
    const ShortcutGate::Way *way;
};

/// The packets of one protocol that an interface's module passes up through `gate`.
PacketSeries arrivalsOn(const NetworkInterface& interface, const Protocol& protocol, cGate *gate);

} // namespace tunnelsim
