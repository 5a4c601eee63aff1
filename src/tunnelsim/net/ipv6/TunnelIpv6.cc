#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/PathMtu.h"
#include "tunnelsim/common/Shortcut.h"
#include "tunnelsim/net/ipv6/Ipv6Fragments.h"
#include "tunnelsim/net/ipv6/TunnelIcmpv6.h"
#include "tunnelsim/net/ipv6/TwinRoutingTable.h"
#include "tunnelsim/net/rules/PathMtuCache.h"

#ifdef INET_WITH_IPv6

#include <inet/common/ModuleAccess.h>
#include <inet/common/lifecycle/ModuleOperations.h>
#include <inet/common/lifecycle/NodeStatus.h>
#include <inet/networklayer/common/FragmentationTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/common/L3Tools.h>
#include <inet/networklayer/ipv6/Ipv6.h>

namespace tunnelsim {

class TunnelIpv6 : public WithShortcuts<Ipv6>, public IPathMtus {
  public:
    int pathMtuTo(Ipv4Address destination, int interfaceMtu) const override
    {
        return pathMtus.mtuTo(protocolTime(), destination.getInt(), interfaceMtu);
    }

    // INET's IPv6 takes no part in the life cycle.
    bool handleOperationStage(LifecycleOperation *operation, IDoneCallback * /*done*/) override
    {
        Enter_Method_Silent();
        if (dynamic_cast<ModuleStartOperation *>(operation) != nullptr)
            isDown = false;
        else if (dynamic_cast<ModuleCrashOperation *>(operation) != nullptr ||
                 operation->getCurrentStage() == ModuleStopOperation::STAGE_NETWORK_LAYER)
            goDown();
        return true;
    }

  protected:
    // INET's own asks for neighbour discovery, and refuses a host that starts switched off.
    void initialize(int stage) override
    {
        if (stage == INITSTAGE_LOCAL) {
            ift.reference(this, "interfaceTableModule", true);
            rt.reference(this, "routingTableModule", true);
            icmp.reference(this, "icmpv6Module", true);
            pathMtus = protocol::PathMtuCache(toDuration(positiveTimeParameter(par("pathMtuLifetime"))));
            fragments.emplace(toDuration(positiveTimeParameter(par("fragmentTimeout"))),
                              intInRange(par("fragmentMemory"), 1));
        }
        else if (stage == INITSTAGE_NETWORK_LAYER) {
            const auto *status = dynamic_cast<NodeStatus *>(getContainingNode(this)->getSubmodule("status"));
            isDown = status != nullptr && status->getState() != NodeStatus::UP;
            registerService(Protocol::ipv6, gate("transportIn"), gate("transportOut"));
            registerProtocol(Protocol::ipv6, gate("queueOut"), gate("queueIn"));
        }
    }

    void handleMessage(cMessage *message) override
    {
        if (isDown)
            delete message;
        else
            Ipv6::handleMessage(message);
    }

    void handleMessageFromHL(Packet *packet) override
    {
        const auto addresses = packet->getTagForUpdate<L3AddressReq>();
        const L3Address destination = addresses->getDestAddress();
        if (addresses->getSrcAddress().isUnspecified())
            addresses->setSrcAddress(rt->isLocalAddress(destination) ? destination
                                                                     : routes().sourceTowards(destination));
        // A connection keeps an address that its host has lost. Linux then fails to send, and INET would stop the run.
        if (rt->isLocalAddress(addresses->getSrcAddress()))
            Ipv6::handleMessageFromHL(packet);
        else
            drop(packet, NO_ROUTE_FOUND);
    }

    void routePacket(Packet *packet, const NetworkInterface * /*out*/, const NetworkInterface *in,
                     Ipv6Address /*nextHop*/, bool isOwn) override
    {
        const Ipv6Address destination = packet->peekAtFront<Ipv6Header>()->getDestAddress();
        if (rt->isLocalAddress(destination)) {
            numLocalDeliver++;
            localDeliver(packet, in);
            return;
        }
        const Ipv4Route *route = routes().routeTo(destination);
        if (!isOwn && !rt->isRouter())
            drop(packet, FORWARDING_DISABLED);
        else if (route == nullptr)
            sendIcmpError(packet, ICMPv6_DESTINATION_UNREACHABLE, NO_ROUTE_TO_DEST);
        else if (isOwn || prepareForForwarding(packet))
            fragmentPostRouting(packet, route->getInterface(), nextHopOn(*route, destination), isOwn);
    }

    void fragmentAndSend(Packet *packet, const NetworkInterface *out, const MacAddress& nextHop, bool isOwn) override
    {
        if (out->getMtu() < protocol::IPV6_LEAST_MTU)
            throw cRuntimeError("The mtu of %s is %dB: IPv6 needs at least %dB", out->getInterfaceFullPath().c_str(),
                                out->getMtu(), protocol::IPV6_LEAST_MTU);
        const auto request = packet->findTag<FragmentationReq>();
        const bool mayFragment = isOwn && !(request && request->getDontFragment());
        const int mtu = mayFragment ? pathMtuTo(ipv4Of(headerOf(*packet).destination), out->getMtu()) : out->getMtu();
        if (packet->getByteLength() <= mtu)
            sendDatagramToOutput(packet, out, nextHop);
        else if (mayFragment)
            for (Packet *piece : fragments->cut(std::unique_ptr<Packet>(packet), mtu))
                sendDatagramToOutput(piece, out, nextHop);
        else {
            check_and_cast<TunnelIcmpv6 *>(icmp.get())->sendTooBig(packet, mtu);
            drop(packet, OTHER_PACKET_DROP);
        }
    }

    void localDeliver(Packet *packet, const NetworkInterface *in) override
    {
        if (headerOf(*packet).isFragment && !reassemble(packet))
            return;
        const IpHeader header = headerOf(*packet);
        if (header.protocol == IP_PROT_IPv6_ICMP)
            learnFromIcmp(*packet, header);
        // INET leaves a packet undeleted that only sockets have taken.
        const bool isLeftOver = isOnlyForSockets(*packet->peekAtFront<Ipv6Header>()->getProtocol());
        Ipv6::localDeliver(packet, in);
        if (isLeftOver)
            delete packet;
    }

  private:
    const TwinRoutingTable& routes() const { return static_cast<const TwinRoutingTable&>(*rt); }

    /// False if the packet is gone.
    bool prepareForForwarding(Packet *packet)
    {
        if (packet->peekAtFront<Ipv6Header>()->getHopLimit() <= 1) {
            sendIcmpError(packet, ICMPv6_TIME_EXCEEDED, ND_HOP_LIMIT_EXCEEDED);
            return false;
        }
        if (datagramForwardHook(packet) != IHook::ACCEPT)
            return false;
        packet->trim();
        const auto header = removeNetworkProtocolHeader<Ipv6Header>(packet);
        header->setHopLimit(static_cast<short>(header->getHopLimit() - 1));
        insertNetworkProtocolHeader(packet, Protocol::ipv6, header);
        numForwarded++;
        return true;
    }

    MacAddress nextHopOn(const Ipv4Route& route, const Ipv6Address& destination)
    {
        NetworkInterface *out = route.getInterface();
        const Ipv4Address gateway = route.getGateway().isUnspecified() ? ipv4Of(destination) : route.getGateway();
        const Ipv4Address address = out->isPointToPoint() ? Ipv4Address() : gateway;
        const auto [known, isNew] =
            neighbours.try_emplace({out->getInterfaceId(), address}, MacAddress::BROADCAST_ADDRESS);
        cModule *neighbour = !isNew                  ? nullptr
                             : out->isPointToPoint() ? nodeAcross(*out)
                                                     : L3AddressResolver().findHostWithAddress(address);
        if (neighbour != nullptr)
            requireIpv6(*neighbour);
        if (neighbour != nullptr && !out->isPointToPoint())
            known->second =
                L3AddressResolver().interfaceTableOf(neighbour)->findInterfaceByAddress(address)->getMacAddress();
        return known->second;
    }

    /// False, and the fragment gone, while the packet is not whole.
    bool reassemble(Packet *fragment)
    {
        const Ipv6Fragments::Outcome outcome = fragments->join(*fragment);
        if (outcome == Ipv6Fragments::Outcome::NoRoom) {
            EV_WARN << "A fragment is dropped, because unfinished packets hold all of fragmentMemory.\n";
            drop(fragment, QUEUE_OVERFLOW);
        }
        else if (outcome == Ipv6Fragments::Outcome::Kept)
            delete fragment;
        return outcome == Ipv6Fragments::Outcome::Whole;
    }

    void learnFromIcmp(const Packet& packet, const IpHeader& header)
    {
        const IcmpMessage message = icmpMessageIn(packet, header.bytes);
        if (message.kind != IcmpMessage::Kind::TooBig)
            return;
        const auto quoted = packet.peekDataAt<Ipv6Header>(B(header.bytes) + ICMPv6_HEADER_BYTES);
        // The host's own reports are about an interface, and not about the path.
        if (!rt->isLocalAddress(header.source))
            pathMtus.onReport(protocolTime(), ipv4Of(quoted->getDestAddress()).getInt(), message.mtu);
        emit(reportSignal(), true);
    }

    bool isOnlyForSockets(const Protocol& protocol) const
    {
        return upperProtocols.count(&protocol) == 0 &&
               std::any_of(socketIdToSocketDescriptor.begin(), socketIdToSocketDescriptor.end(),
                           [&](const auto& socket) { return socket.second->protocolId == protocol.getId(); });
    }

    void goDown()
    {
        isDown = true;
        for (const auto& [id, socket] : std::exchange(socketIdToSocketDescriptor, {}))
            delete socket;
        for (const QueuedDatagramForHook& waiting : std::exchange(queuedDatagramsForHooks, {}))
            delete waiting.packet;
    }

    void drop(Packet *packet, PacketDropReason reason)
    {
        PacketDropDetails details;
        details.setReason(reason);
        emit(packetDroppedSignal, packet, &details);
        numDropped++;
        delete packet;
    }

    bool isDown = false;
    protocol::PathMtuCache pathMtus;
    std::optional<Ipv6Fragments> fragments;
    /// By the interface's id and, on a LAN, the address.
    std::map<std::pair<int, Ipv4Address>, MacAddress> neighbours;
};

Define_Module(TunnelIpv6);

} // namespace tunnelsim

#endif
