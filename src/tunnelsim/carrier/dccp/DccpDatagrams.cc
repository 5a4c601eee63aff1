#include "tunnelsim/carrier/dccp/DccpDatagrams.h"

#include "tunnelsim/carrier/dccp/rules/DccpPacket.h"
#include "tunnelsim/common/HostLifecycle.h"

namespace tunnelsim {

int DccpDatagrams::openSocket(bool isServer, IListener& listener)
{
    const int socket = socketsOpened++;
    sockets.emplace(socket, Socket{&listener, isServer});
    if (isServer)
        listenForPeers([this, socket](IConnection& connection, const UdpPeer& peer) -> IConnection::IListener * {
            if (sockets.count(socket) == 0)
                return nullptr;
            Link& link = addLink(socket, peer);
            link.connection = &connection;
            return &link;
        });
    return socket;
}

DccpDatagrams::Link& DccpDatagrams::addLink(int socket, const UdpPeer& peer)
{
    return *(sockets.at(socket).links[peer] = &links.emplace_back(*this, socket, peer));
}

void DccpDatagrams::sendTo(int socket, const UdpPeer& peer, Packet *datagram, bool /*dontFragment*/)
{
    const std::unique_ptr<Packet> given(datagram);
    Socket& from = sockets.at(socket);
    if (from.links.count(peer) == 0) {
        if (from.isServer)
            return;
        Link& link = addLink(socket, peer);
        link.connection = &connectToPeer(peer, link);
    }
    from.links.at(peer)->connection->send(given->peekData(), {});
}

bool DccpDatagrams::isWritable(int socket, const UdpPeer& peer) const
{
    const Socket& from = sockets.at(socket);
    const auto link = from.links.find(peer);
    return link == from.links.end() || link->second->connection->isWritable();
}

void DccpDatagrams::closeSocket(int socket)
{
    for (const auto& [peer, link] : sockets.at(socket).links)
        link->connection->close();
    sockets.erase(socket);
}

std::optional<LocalRoute> DccpDatagrams::routeTo(const UdpPeer& peer) const
{
    constexpr int UDP_HEADER_BYTES = 8;
    std::optional<LocalRoute> route = localRoutes().to(peer.first);
    if (route)
        route->mtu -= protocol::dccp::RESERVED_BYTES - UDP_HEADER_BYTES;
    return route;
}

IDatagrams::IListener *DccpDatagrams::listenerOf(int socket) const
{
    const auto found = sockets.find(socket);
    return found != sockets.end() ? found->second.listener : nullptr;
}

void DccpDatagrams::tellHostDown()
{
    // A listener may open and close sockets.
    for (auto next = sockets.begin(); next != sockets.end();) {
        const int socket = next->first;
        next->second.listener->onHostDown();
        next = sockets.upper_bound(socket);
    }
}

void DccpDatagrams::Link::onOpened()
{
    packetBytes = connection->packetBytes();
    onWritable();
}

void DccpDatagrams::Link::onReceived(const ChunkPtr& data, const Delivery& /*delivery*/)
{
    if (IDatagrams::IListener *listener = owner.listenerOf(socket))
        listener->onDatagram(data, peer);
}

void DccpDatagrams::Link::onWritable()
{
    if (IDatagrams::IListener *listener = owner.listenerOf(socket);
        listener != nullptr && owner.isWritable(socket, peer))
        listener->onWritable();
}

void DccpDatagrams::Link::onPacketBytesChanged()
{
    const int64_t before = std::exchange(packetBytes, connection->packetBytes());
    if (IDatagrams::IListener *listener = owner.listenerOf(socket); listener != nullptr && packetBytes < before)
        listener->onTooBig(peer, static_cast<int>(packetBytes) + protocol::ipAndUdpBytes(versionOf(peer.first)));
}

void DccpDatagrams::Link::onClosed(const std::string& failure)
{
    if (const auto from = owner.sockets.find(socket); from != owner.sockets.end()) {
        from->second.links.erase(peer);
        if (!failure.empty() && failure != HOST_DOWN)
            from->second.listener->onUnreachable(peer);
        onWritable();
    }
    owner.links.remove_if([this](const Link& link) { return &link == this; });
}

} // namespace tunnelsim
