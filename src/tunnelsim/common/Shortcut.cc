#include "tunnelsim/common/Shortcut.h"

#include <inet/common/MessageDispatcher.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/networklayer/common/NetworkInterface.h>

namespace tunnelsim {

namespace {
/// Names the dispatcher's own decision, which is protected.
struct DispatcherAccess : MessageDispatcher {
    using MessageDispatcher::handlePacket;
};

/// A display string is enough to make an ideal channel.
bool hasPlainChannel(const cGate& gate)
{
    const cChannel *channel = gate.getChannel();
    return channel == nullptr || typeid(*channel) == typeid(cIdealChannel);
}

/// The gate of the dispatcher that `gate` leads to. Null if anything on the way could delay, drop or change a packet.
cGate *nextDispatcherGate(cGate *gate)
{
    while (cGate *next = gate->getNextGate()) {
        if (!hasPlainChannel(*gate) || typeid(*next) != typeid(cGate))
            return nullptr;
        gate = next;
    }
    const cModule *module = gate->getOwnerModule();
    return typeid(*module) == typeid(MessageDispatcher) ? gate : nullptr;
}

/// All that a dispatcher decides by, as one number: a socket, a protocol with its direction, or an interface.
std::optional<int64_t> destinationOf(const Packet& packet)
{
    enum Kind : uint8_t { SOCKET, REQUEST, INDICATION, INTERFACE, KINDS };
    const auto number = [](Kind kind, int id) { return int64_t{id} * KINDS + kind; };
    if (const auto socket = packet.findTag<SocketInd>())
        return number(SOCKET, socket->getSocketId());
    if (const auto request = packet.findTag<DispatchProtocolReq>()) {
        const Protocol *protocol = request->getProtocol();
        bool goesUp = request->getServicePrimitive() == SP_INDICATION;
        if (!goesUp && request->getServicePrimitive() != SP_REQUEST) {
            const auto own = packet.findTag<PacketProtocolTag>();
            goesUp = own != nullptr && own->getProtocol() == protocol;
        }
        return number(goesUp ? INDICATION : REQUEST, protocol->getId());
    }
    if (const auto interface = packet.findTag<InterfaceReq>())
        return number(INTERFACE, interface->getInterfaceId());
    return std::nullopt;
}
} // namespace

bool ShortcutGate::deliver(cMessage *message, const SendOptions& options, simtime_t time)
{
    auto *packet = typeid(*message) == typeid(Packet) ? static_cast<Packet *>(message) : nullptr;
    const Way *way = packet != nullptr ? wayFor(*packet) : nullptr;
    if (way == nullptr)
        return cGate::deliver(message, options, time);
    return (time == simTime() && handOver(packet, *way)) || way->last->deliver(message, options, time);
}

void ShortcutGate::send(Packet *packet, const Way *way)
{
    auto *module = static_cast<cSimpleModule *>(getOwnerModule());
    packet->setSentFrom(module, getId(), simTime());
    packet->setDuration(SIMTIME_ZERO);
    if (way == nullptr || !handOver(packet, *way))
        module->send(packet, SendOptions::DEFAULT, this);
}

bool ShortcutGate::handOver(Packet *packet, const Way& way)
{
    return getSimulation()->getModule(way.receiverId) != nullptr &&
           (way.interface == nullptr || way.interface->isUp()) && Handovers::add(packet, way.receiverId, way.gateId);
}

const ShortcutGate::Way *ShortcutGate::wayFor(Packet& packet)
{
    if (!leadsToDispatcher)
        leadsToDispatcher = nextDispatcherGate(this) != nullptr;
    const std::optional<int64_t> destination =
        *leadsToDispatcher && !hops.areShown() ? destinationOf(packet) : std::nullopt;
    if (!destination)
        return nullptr;
    const auto known = ways.find(*destination);
    return known != ways.end() ? &known->second : &ways.emplace(*destination, findWay(packet)).first->second;
}

ShortcutGate::Way ShortcutGate::findWay(Packet& packet)
{
    Way way{this};
    while (cGate *in = nextDispatcherGate(way.last)) {
        auto *dispatcher = static_cast<MessageDispatcher *>(in->getOwnerModule());
        const cContextSwitcher context(dispatcher);
        way.last = (dispatcher->*&DispatcherAccess::handlePacket)(&packet, in);
    }
    cGate *gate = way.last;
    while (cGate *next = gate->getNextGate()) {
        const auto *interface = dynamic_cast<const NetworkInterface *>(next->getOwnerModule());
        if (!hasPlainChannel(*gate) || (typeid(*next) != typeid(cGate) && interface == nullptr))
            return way;
        way.interface = interface != nullptr ? interface : way.interface;
        gate = next;
    }
    const auto *receiver = dynamic_cast<const cSimpleModule *>(gate->getOwnerModule());
    if (receiver != nullptr && !receiver->usesActivity()) {
        way.receiverId = receiver->getId();
        way.gateId = gate->getId();
    }
    return way;
}

} // namespace tunnelsim
