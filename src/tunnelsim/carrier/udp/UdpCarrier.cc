#include "tunnelsim/carrier/udp/UdpCarrier.h"

#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/transportlayer/common/L4PortTag_m.h>

namespace tunnelsim {

Define_Module(UdpCarrier);

void UdpCarrier::initialize(int stage)
{
    Carrier::initialize(stage);
    if (stage == INITSTAGE_LOCAL)
        receiveBuffer = intInRange(par("receiveBuffer"), 1);
}

Service UdpCarrier::service() const
{
    Service service;
    service.reliable = service.ordered = false;
    service.maxMessageBytes = service.maxWriteBytes = UdpConnection::MAX_DATAGRAM_BYTES;
    service.writeLimitCause = "the most that a datagram holds";
    return service;
}

IConnection& UdpCarrier::connectTo(const Destination& destination, IConnection::IListener& listener)
{
    Enter_Method("connect");
    constexpr int ANY_PORT = -1;
    UdpConnection& connection = add(bind(ANY_PORT), {destination.addresses.front(), destination.port});
    connection.open(listener);
    return connection;
}

void UdpCarrier::listenOn(int port, Acceptor acceptor)
{
    Enter_Method("listen");
    bind(port).acceptor = std::move(acceptor);
}

UdpCarrier::Port& UdpCarrier::bind(int number)
{
    auto port = std::make_unique<Port>();
    port->socket.setOutputGate(gate("socketOut"));
    port->socket.bind(number);
    const int socketId = port->socket.getSocketId();
    return *(portsBySocketId[socketId] = std::move(port));
}

UdpConnection& UdpCarrier::add(Port& port, const UdpPeer& peer)
{
    const auto remove = [this, &port, peer] {
        port.connections.erase(peer);
        if (!port.acceptor) {
            port.socket.close();
            portsBySocketId.erase(port.socket.getSocketId());
        }
    };
    return *(port.connections[peer] = std::make_unique<UdpConnection>(*this, port.socket, peer, receiveBuffer, remove));
}

void UdpCarrier::handleMessage(cMessage *message)
{
    if (Timer::run(message))
        return;
    const std::unique_ptr<cMessage> indication(message);
    if (const auto *datagram = dynamic_cast<Packet *>(message))
        if (const auto port = portsBySocketId.find(datagram->getTag<SocketInd>()->getSocketId());
            port != portsBySocketId.end())
            receive(*port->second, *datagram);
}

void UdpCarrier::receive(Port& port, const Packet& datagram)
{
    const UdpPeer peer{datagram.getTag<L3AddressInd>()->getSrcAddress(), datagram.getTag<L4PortInd>()->getSrcPort()};
    if (!port.acceptor) {
        // A multi-homed server may answer from another of its addresses.
        port.connections.begin()->second->receive(datagram.peekData());
        return;
    }
    if (port.connections.count(peer) == 0) {
        UdpConnection& connection = add(port, peer);
        IConnection::IListener *listener = port.acceptor(connection);
        if (listener == nullptr) {
            port.connections.erase(peer);
            return;
        }
        connection.open(*listener);
    }
    port.connections.at(peer)->receive(datagram.peekData());
}

} // namespace tunnelsim
