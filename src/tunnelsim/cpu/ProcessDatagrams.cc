#include "tunnelsim/cpu/ProcessDatagrams.h"

#include "tunnelsim/protocol/PacketMemory.h"

namespace tunnelsim {

int ProcessDatagrams::openSocket(bool isServer, IListener& listener)
{
    auto socket = std::make_unique<Socket>(*this, listener);
    const int id = socket->id = below.openSocket(isServer, *socket);
    sockets.emplace(id, std::move(socket));
    return id;
}

void ProcessDatagrams::sendTo(int socket, const UdpPeer& peer, Packet *datagram, bool dontFragment)
{
    const std::unique_ptr<Packet> given(datagram);
    call(given->getByteLength(),
         [=, name = std::string(given->getName()), data = given->peekData(), ecn = requestedEcn(*given)] {
             auto *copy = new Packet(name.c_str(), data);
             requestEcn(*copy, ecn);
             below.sendTo(socket, peer, copy, dontFragment);
         });
}

void ProcessDatagrams::closeSocket(int socket)
{
    sockets.at(socket)->above = nullptr;
    call(0, [=] {
        below.closeSocket(socket);
        sockets.erase(socket);
    });
}

void ProcessDatagrams::call(int64_t bytes, std::function<void()> effect)
{
    thread.spendOnSystemCalls(1, bytes);
    effects.push_back(std::move(effect));
    thread.then([this] {
        const std::function<void()> next = std::move(effects.front());
        effects.pop_front();
        next();
    });
}

void ProcessDatagrams::Socket::onDatagram(const ChunkPtr& data, const UdpPeer& source)
{
    if (unreadBytes >= owner.below.bufferBytes()) {
        owner.below.noteOverflow();
        return;
    }
    unreadBytes += protocol::receivedMemory(lengthOf(data));
    unread.emplace_back(data, source, owner.below.ecnOfArrival());
    if (unread.size() == 1)
        owner.awaitTurnToRead(id);
}

void ProcessDatagrams::awaitTurnToRead(int socket)
{
    thread.whenFree([this, socket] {
        if (const auto found = sockets.find(socket); found != sockets.end()) {
            thread.spendOnSystemCalls(1, lengthOf(std::get<ChunkPtr>(found->second->unread.front())));
            thread.then([this, socket] { read(socket); });
        }
    });
}

void ProcessDatagrams::read(int socket)
{
    const auto found = sockets.find(socket);
    if (found == sockets.end())
        return;
    Socket& from = *found->second;
    const auto [data, source, ecn] = from.unread.front();
    arrivalEcn = ecn;
    from.unread.pop_front();
    from.unreadBytes -= protocol::receivedMemory(lengthOf(data));
    if (!from.unread.empty())
        awaitTurnToRead(socket);
    if (from.above != nullptr)
        from.above->onDatagram(data, source);
}

void ProcessDatagrams::Socket::onUnreachable(const UdpPeer& peer)
{
    if (above != nullptr)
        above->onUnreachable(peer);
}

void ProcessDatagrams::Socket::onTooBig(const UdpPeer& peer, int mtu)
{
    if (above != nullptr)
        above->onTooBig(peer, mtu);
}

void ProcessDatagrams::Socket::onRoutesChanged()
{
    if (above != nullptr)
        above->onRoutesChanged();
}

void ProcessDatagrams::Socket::onWritable()
{
    if (above != nullptr)
        above->onWritable();
}

void ProcessDatagrams::Socket::onHostDown()
{
    if (above != nullptr)
        above->onHostDown();
}

} // namespace tunnelsim
