#include "tunnelsim/carrier/tcp/TcpCarrier.h"

#include "tunnelsim/common/IpParameters.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/packet/Message.h>
#include <inet/common/socket/SocketTag_m.h>

namespace tunnelsim {

Define_Module(TcpCarrier);

void TcpCarrier::initialize(int stage)
{
    SimpleModule::initialize(stage);
    // A mistake should not wait for the first connection. Only a server has no address.
    if (stage == INITSTAGE_APPLICATION_LAYER && !par("remoteAddress").stdstringValue().empty())
        addressParameter(par("remoteAddress"));
    if (stage != INITSTAGE_LOCAL)
        return;
    port = static_cast<int>(intInRange(par("port"), 1, 65535));
    cModule *node = getContainingNode(this);
    tcp = dynamic_cast<TunnelTcp *>(node->getSubmodule("tcp"));
    if (tcp == nullptr)
        throw cRuntimeError("TcpCarrier needs back-pressure from TCP: set %s.tcp.typename = \"TunnelTcp\"",
                            node->getFullPath().c_str());
}

IConnection& TcpCarrier::connect(IConnection::IListener& listener)
{
    Enter_Method("connect");
    const L3Address address = addressParameter(par("remoteAddress"));
    TcpCarrierConnection& connection = add(std::make_unique<TcpSocket>());
    connection.setListener(listener);
    connection.socket().setAutoRead(false);
    connection.socket().connect(address, port);
    return connection;
}

void TcpCarrier::listen(Acceptor newAcceptor)
{
    Enter_Method("listen");
    acceptor = std::move(newAcceptor);
    listeningSocket.setOutputGate(gate("socketOut"));
    listeningSocket.setAutoRead(false);
    listeningSocket.bind(port);
    listeningSocket.listen();
}

TcpCarrierConnection& TcpCarrier::add(std::unique_ptr<TcpSocket> socket)
{
    socket->setOutputGate(gate("socketOut"));
    auto& connection = connectionsBySocketId[socket->getSocketId()];
    connection = std::make_unique<TcpCarrierConnection>(*this, *tcp, std::move(socket));
    return *connection;
}

void TcpCarrier::accept(TcpAvailableInfo *offer)
{
    listeningSocket.accept(offer->getNewSocketId());
    TcpCarrierConnection& connection = add(std::make_unique<TcpSocket>(offer));
    if (IConnection::IListener *listener = acceptor(connection))
        connection.setListener(*listener);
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
        if (indication->getKind() == TCP_I_AVAILABLE) {
            accept(check_and_cast<TcpAvailableInfo *>(indication->getControlInfo()));
            return;
        }
        // TCP may still report on a connection that was closed or refused.
        const auto it = connectionsBySocketId.find(indication->getTag<SocketInd>()->getSocketId());
        if (it == connectionsBySocketId.end())
            return;
        connection = it->second.get();
        connection->onIndication(indication->getKind());
    }
    if (!connection->update())
        connectionsBySocketId.erase(connection->socket().getSocketId());
}

} // namespace tunnelsim
