#include "tunnelsim/carrier/udp/UdpCarrier.h"

#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/common/Turns.h"
#include "tunnelsim/protocol/PacketMemory.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/FragmentationTag_m.h>
#include <inet/networklayer/common/IcmpErrorTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/transportlayer/common/L4PortTag_m.h>

namespace tunnelsim {

Define_Module(UdpCarrier);

namespace {

constexpr int ANY_PORT = -1;

void tellIcmpError(const Indication& error, const UdpPeer& peer, IDatagrams::IListener& listener)
{
    const IcmpMessage message = icmpMessageIn(*error.getTag<IcmpErrorInd>()->getQuotedPacket());
    if (message.kind == IcmpMessage::Kind::TooBig) {
        EV_INFO << "A router reports that the path to " << peer.first << " has an MTU of " << message.mtu
                << " bytes.\n";
        listener.onTooBig(peer, message.mtu);
    }
    else {
        EV_INFO << "ICMP reports that UDP port " << peer.second << " of " << peer.first << " cannot be reached.\n";
        listener.onUnreachable(peer);
    }
}

} // namespace

void UdpCarrier::initialize(int stage)
{
    Carrier::initialize(stage);
    if (stage != INITSTAGE_LOCAL)
        return;
    routes.emplace(*this);
    version = ipVersionOf(*this);
    sendBuffer = intInRange(par("sendBuffer"), 1);
    receiveBuffer = intInRange(par("receiveBuffer"), 1);
}

Service UdpCarrier::service() const
{
    return DatagramConnection::service(protocol::ipAndUdpBytes(ipVersionOf(*this)));
}

IConnection& UdpCarrier::connectTo(const Destination& destination, IConnection::IListener& listener)
{
    Enter_Method("connect");
    DatagramConnection& connection = add(bind(ANY_PORT), {destination.addresses.front(), destination.port});
    connection.open(listener);
    return connection;
}

void UdpCarrier::listenOn(int port, Acceptor acceptor)
{
    Enter_Method("listen");
    bind(port).acceptor = std::move(acceptor);
}

UdpPeer UdpCarrier::server() const
{
    return {destination().addresses.front(), serverPort()};
}

int UdpCarrier::openSocket(bool isServer, IDatagrams::IListener& listener)
{
    Enter_Method("openSocket");
    if (!std::exchange(watchesRoutes, true))
        for (const simsignal_t signal : {routeAddedSignal, routeDeletedSignal, routeChangedSignal,
                                         interfaceConfigChangedSignal, interfaceIpv4ConfigChangedSignal})
            getContainingNode(this)->subscribe(signal, this);
    Port& port = bind(isServer ? serverPort() : ANY_PORT);
    port.listener = &listener;
    return port.socket.getSocketId();
}

void UdpCarrier::sendTo(int socket, const UdpPeer& peer, Packet *datagram, bool dontFragment)
{
    Enter_Method_Silent();
    take(datagram);
    Port& port = *portsBySocketId.at(socket);
    if (dontFragment || port.senderFindsPathMtu)
        datagram->addTag<FragmentationReq>()->setDontFragment(dontFragment);
    transmit(port, peer, datagram);
}

void UdpCarrier::transmit(Port& port, const UdpPeer& peer, Packet *datagram)
{
    if (!port.senderCharges) {
        const int mtu = std::max(routes->pathMtuTo(peer.first).value_or(MAX_MTU), MIN_MTU);
        const int64_t packetBytes = protocol::ipAndUdpBytes(versionOf(peer.first)) + datagram->getByteLength();
        port.sendBuffer->add(*datagram, protocol::packetMemory(packetBytes, mtu));
    }
    port.holder().carrier->sendFrom(port.holder(), peer, datagram);
}

void UdpCarrier::sendFrom(Port& holder, const UdpPeer& peer, Packet *datagram)
{
    const cContextSwitcher context(this);
    take(datagram);
    holder.socket.sendTo(datagram, peer.first, peer.second);
}

void UdpCarrier::tellWritable(Port& port)
{
    if (port.listener != nullptr)
        port.listener->onWritable();
    forEachInTurn(port.connections, port.turn, [](const auto& connection) { connection->onRoom(); });
}

void UdpCarrier::closeSocket(int socket)
{
    Enter_Method("closeSocket");
    portsBySocketId.at(socket)->socket.close();
    portsBySocketId.erase(socket);
}

std::optional<LocalRoute> UdpCarrier::routeTo(const UdpPeer& peer) const
{
    return routes->to(peer.first);
}

// A change takes several steps, and only its end is of interest.
void UdpCarrier::receiveSignal(cComponent * /*source*/, simsignal_t /*signal*/, cObject * /*value*/,
                               cObject * /*details*/)
{
    if (getSimulation()->getSimulationStage() == CTX_EVENT)
        routesTimer.setNoLaterThan(simTime());
}

void UdpCarrier::onHostDown()
{
    for (const auto& [socket, port] : portsBySocketId)
        for (const auto& [peer, connection] : port->connections)
            connection->fail(HOST_DOWN);
    tellListeners(&IDatagrams::IListener::onHostDown);
}

void UdpCarrier::onHostUp()
{
    for (const auto& [socket, port] : portsBySocketId)
        if (&port->holder() == port.get())
            port->socket.bind(port->number);
}

void UdpCarrier::tellListeners(void (IDatagrams::IListener::*news)())
{
    // A listener may open and close sockets.
    for (auto port = portsBySocketId.begin(); port != portsBySocketId.end();) {
        const int socket = port->first;
        if (port->second->listener != nullptr)
            (port->second->listener->*news)();
        port = portsBySocketId.upper_bound(socket);
    }
}

UdpCarrier::Port& UdpCarrier::bind(int number)
{
    auto port = std::make_unique<Port>();
    port->socket.setOutputGate(gate("socketOut"));
    port->carrier = this;
    port->number = number;
    if (number != ANY_PORT)
        port->shared = &SharedPort<Port>::join(*this, number, *port);
    if (&port->holder() == port.get())
        port->socket.bind(number);
    port->sendBuffer.emplace(*this, sendBuffer, par("pollBeforeWrite"), [&own = *port] { tellWritable(own); });
    const int socketId = port->socket.getSocketId();
    return *(portsBySocketId[socketId] = std::move(port));
}

DatagramConnection& UdpCarrier::add(Port& port, const UdpPeer& peer)
{
    const auto remove = [this, &port, peer] {
        port.connections.erase(peer);
        if (!port.acceptor) {
            port.socket.close();
            portsBySocketId.erase(port.socket.getSocketId());
        }
    };
    const auto send = [this, &port, peer](const ChunkPtr& data, const Delivery& delivery) {
        auto *datagram = new Packet("datagram", data);
        requestEcn(*datagram, delivery.ecn);
        transmit(port, peer, datagram);
    };
    const auto hasRoom = [&port] { return port.sendBuffer->isWritable(); };
    const DatagramConnection::Socket socket{
        peer.first, protocol::ipAndUdpBytes(versionOf(peer.first)), receiveBuffer, send, remove, hasRoom};
    return *(port.connections[peer] = std::make_unique<DatagramConnection>(*this, socket));
}

void UdpCarrier::handleMessage(cMessage *message)
{
    if (Timer::run(message))
        return;
    const std::unique_ptr<cMessage> indication(message);
    const auto port =
        portsBySocketId.find(check_and_cast<ITaggedObject *>(message)->getTags().getTag<SocketInd>()->getSocketId());
    if (port == portsBySocketId.end())
        return;
    if (const auto *datagram = dynamic_cast<Packet *>(message)) {
        const UdpPeer peer{datagram->getTag<L3AddressInd>()->getSrcAddress(),
                           datagram->getTag<L4PortInd>()->getSrcPort()};
        if (Port *member = port->second->memberFor(peer))
            member->carrier->receive(*member, peer, *datagram);
    }
    else if (message->getKind() == UDP_I_ERROR) {
        const auto *error = check_and_cast<Indication *>(message);
        const UdpPeer peer{error->getTag<L3AddressInd>()->getDestAddress(), error->getTag<L4PortInd>()->getDestPort()};
        if (const Port *member = port->second->memberFor(peer))
            member->carrier->receiveError(*member, peer, *error);
    }
}

void UdpCarrier::receiveError(const Port& port, const UdpPeer& peer, const Indication& error)
{
    const cContextSwitcher context(this);
    if (port.listener != nullptr)
        tellIcmpError(error, peer, *port.listener);
}

void UdpCarrier::receive(Port& port, const UdpPeer& peer, const Packet& datagram)
{
    const cContextSwitcher context(this);
    if (port.listener != nullptr) {
        if (versionOf(peer.first) != version)
            refuse(par("ipVersion"), "must be that of the peer, which sends from " + peer.first.str());
        arrivalEcn = arrivedEcn(datagram);
        port.listener->onDatagram(datagram.peekData(), peer);
        return;
    }
    if (!port.acceptor) {
        // A multi-homed server may answer from another of its addresses.
        port.connections.begin()->second->receive(datagram);
        return;
    }
    if (port.connections.count(peer) == 0) {
        DatagramConnection& connection = add(port, peer);
        IConnection::IListener *listener = port.acceptor(connection);
        if (listener == nullptr) {
            port.connections.erase(peer);
            return;
        }
        EV_INFO << "Datagrams from " << peer.first << ":" << peer.second << " start a new connection.\n";
        connection.open(*listener);
    }
    port.connections.at(peer)->receive(datagram);
}

} // namespace tunnelsim
