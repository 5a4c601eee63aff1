#include "tunnelsim/carrier/tcp/TcpCarrier.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/packet/Message.h>
#include <inet/common/socket/SocketTag_m.h>

namespace tunnelsim {

Define_Module(TcpCarrier);

void TcpCarrier::initialize(int stage)
{
    Carrier::initialize(stage);
    if (stage != INITSTAGE_LOCAL)
        return;
    cModule *node = getContainingNode(this);
    tcp = dynamic_cast<IHostTcp *>(node->getSubmodule("tcp"));
    if (tcp == nullptr)
        throw cRuntimeError("TcpCarrier needs back-pressure from TCP: set %s.tcp.typename = \"TunnelTcp\"",
                            node->getFullPath().c_str());
    if (!par("congestionControl").stdstringValue().empty())
        controller = parseParameter(par("congestionControl"), protocol::controllerNamed);
}

Service TcpCarrier::service() const
{
    Service service;
    service.readBytes = intInRange(par("readSize"), 1);
    return service;
}

IConnection& TcpCarrier::connectTo(const Destination& destination, IConnection::IListener& listener)
{
    Enter_Method("connect");
    TcpCarrierConnection& connection = add(std::make_unique<TcpSocket>());
    connection.setListener(listener);
    prepareToOpen(connection.socket());
    connection.socket().connect(destination.addresses.front(), destination.port);
    return connection;
}

void TcpCarrier::listenOn(int port, Acceptor acceptor)
{
    Enter_Method("listen");
    Listener& listener = listeners.emplace_back(Listener{this, port, std::move(acceptor)});
    listener.shared = &SharedPort<Listener>::join(*this, port, listener);
    const cPar& holders = listener.shared->holder().carrier->par("congestionControl");
    if (holders.stdstringValue() != par("congestionControl").stdstringValue())
        refuse(par("congestionControl"), "must be that of " + holders.getFullPath() + ", which has the same port");
    openSocket(listener);
}

void TcpCarrier::openSocket(Listener& listener)
{
    if (&listener.shared->holder() != &listener)
        return;
    TcpSocket socket;
    socket.setOutputGate(gate("socketOut"));
    prepareToOpen(socket);
    socket.bind(listener.port);
    socket.listen();
    listenersBySocketId[socket.getSocketId()] = &listener;
}

void TcpCarrier::onHostDown()
{
    listenersBySocketId.clear();
    for (const auto& [socketId, connection] : connectionsBySocketId)
        connection->onLost(HOST_DOWN);
}

void TcpCarrier::onHostUp()
{
    onHostDown(); // for the connections that were asked for meanwhile
    for (Listener& listener : listeners)
        openSocket(listener);
}

void TcpCarrier::prepareToOpen(TcpSocket& socket)
{
    socket.setAutoRead(false);
    if (controller)
        tcp->chooseController(socket.getSocketId(), controller);
}

TcpCarrierConnection& TcpCarrier::add(std::unique_ptr<TcpSocket> socket)
{
    socket->setOutputGate(gate("socketOut"));
    auto& connection = connectionsBySocketId[socket->getSocketId()];
    connection = std::make_unique<TcpCarrierConnection>(*this, *tcp, std::move(socket));
    return *connection;
}

void TcpCarrier::onOffer(const Listener& holder, TcpAvailableInfo *offer)
{
    if (const Listener *member = holder.shared->memberFor(offer->getRemoteAddr(), offer->getRemotePort()))
        member->carrier->accept(member->acceptor, offer);
    else
        accept(nullptr, offer);
}

void TcpCarrier::accept(const Acceptor& acceptor, TcpAvailableInfo *offer)
{
    Enter_Method_Silent();
    TcpCarrierConnection& connection = add(std::make_unique<TcpSocket>(offer));
    connection.socket().accept(offer->getNewSocketId());
    if (IConnection::IListener *user = acceptor ? acceptor(connection) : nullptr)
        connection.setListener(*user);
    else {
        connection.socket().abort();
        connectionsBySocketId.erase(offer->getNewSocketId());
    }
}

void TcpCarrier::handleMessage(cMessage *message)
{
    TcpCarrierConnection *connection = nullptr;
    if (message->isSelfMessage())
        connection = static_cast<TcpCarrierConnection *>(message->getContextPointer());
    else {
        const std::unique_ptr<Indication> indication(check_and_cast<Indication *>(message));
        const int socketId = indication->getTag<SocketInd>()->getSocketId();
        if (indication->getKind() == TCP_I_AVAILABLE) {
            if (const auto holder = listenersBySocketId.find(socketId); holder != listenersBySocketId.end())
                onOffer(*holder->second, check_and_cast<TcpAvailableInfo *>(indication->getControlInfo()));
            return;
        }
        // TCP may still report on a connection that was closed or refused.
        const auto it = connectionsBySocketId.find(socketId);
        if (it == connectionsBySocketId.end())
            return;
        connection = it->second.get();
        connection->onIndication(indication->getKind());
    }
    if (!connection->update())
        connectionsBySocketId.erase(connection->socket().getSocketId());
}

} // namespace tunnelsim
