#include "tunnelsim/security/ssh/SshChannelConnection.h"

#include "tunnelsim/security/ssh/SshSession.h"

#include <cinttypes>

namespace tunnelsim {

namespace ssh = protocol::ssh;

namespace {

ssh::ChannelSettings channelSettings(const SshSettings& settings, const Forward& forward)
{
    ssh::ChannelSettings channel = settings.channel;
    channel.carriesSctp = forward.protocol == Forward::Protocol::Sctp;
    return channel;
}

int64_t text(const std::string& value)
{
    return ssh::stringBytes(static_cast<int64_t>(value.size()));
}

std::string protocolName(const Forward& forward)
{
    if (forward.protocol == Forward::Protocol::Dccp)
        return "dccpip";
    return forward.protocol == Forward::Protocol::Sctp ? "sctpip" : "tcpip"; // "udpip" is as long
}

constexpr int64_t PORT = 4;

} // namespace

int64_t channelOpenBytes(const Forward& forward, protocol::Role opener, bool isTunnel)
{
    constexpr int64_t MODE_AND_DEVICE = 8;
    if (forward.protocol == Forward::Protocol::None)
        return isTunnel ? text("tun@openssh.com") + MODE_AND_DEVICE : text("session");
    int64_t bytes = text((opener == protocol::Role::Client ? "direct-" : "forwarded-") + protocolName(forward)) + PORT +
                    text("127.0.0.1") + PORT;
    for (const L3Address& address : forward.destination.addresses)
        bytes += text(address.str());
    constexpr int64_t ADDRESS_COUNT = 4;
    return bytes + (forward.protocol == Forward::Protocol::Sctp ? ADDRESS_COUNT : 0);
}

int64_t listenRequestBytes(const Forward& forward)
{
    return 1 + text(protocolName(forward) + "-forward") + 1 + text("localhost") + PORT;
}

SshChannelConnection::SshChannelConnection(SshSession& session, const SshSettings& settings, uint32_t id,
                                           Forward forward)
    : id(id), forward(std::move(forward)), session(session), settings(settings),
      keepsBoundaries(this->forward.protocol == Forward::Protocol::None
                          ? settings.keepBoundaries
                          : this->forward.protocol != Forward::Protocol::Tcp),
      state(id, channelSettings(settings, this->forward))
{
}

// The listener's side

bool SshChannelConnection::isWritable() const
{
    const int64_t limit =
        settings.inputBuffer ? std::max(*settings.inputBuffer, 2 * state.maxPacket()) : state.sendWindow();
    const int64_t framing = static_cast<int64_t>(unsent.size()) * settings.channel.bufferedBytes(0);
    return opened && !closing && unsentTotal + framing < limit;
}

int64_t SshChannelConnection::packetBytes() const
{
    const int64_t below = session.packetBytes();
    return below > 0 ? std::max<int64_t>(settings.dataThatFits(below), 1) : 0;
}

SenderState SshChannelConnection::senderState() const
{
    SenderState sender = session.carrierState();
    if (!opened)
        sender.limit = SendLimit::Handshake;
    else if (sender.limit == SendLimit::None && !closing && (!isWritable() || (unsentTotal > 0 && !nextLane())))
        sender.limit = SendLimit::ChannelWindow;
    sender.unsentBytes += unsentTotal;
    return sender;
}

void SshChannelConnection::send(const ChunkPtr& data, const Delivery& delivery)
{
    if (state.isAborted())
        return; // the listener learns of it from onClosed()
    if (!opened || closing)
        throw cRuntimeError(&session.owner(), "send() on a connection that is not open");
    const bool carriesSctp = forward.protocol == Forward::Protocol::Sctp;
    const Delivery& wanted = carriesSctp ? delivery : forward.delivery;
    const bool reliable = !settings.transport.format.reorderable || forward.delivery.isReliable();
    if (keepsBoundaries && reliable && lengthOf(data) > state.maxMessageBytes())
        throw cRuntimeError(&session.owner(),
                            "A message of %" PRId64 " bytes may never be sent: the peer's window must be twice that",
                            lengthOf(data));
    unsent.push_back({data, {wanted.stream, wanted.ordered, reliable}, wanted.protocolId});
    unsentTotal += lengthOf(data);
    allAcknowledged = false;
    awaitsRoom = awaitsRoom || !isWritable();
    session.updateSoon();
}

void SshChannelConnection::setReceiving(bool enabled)
{
    if (!std::exchange(receiving, enabled) && enabled)
        session.updateSoon();
}

void SshChannelConnection::close()
{
    if (!opened)
        abort();
    closing = true;
    session.updateSoon();
}

void SshChannelConnection::abort()
{
    // A tunnel's program gives up as a whole. A server that refuses the channel says so instead.
    if (settings.channel.isTunnel && listener != nullptr)
        session.abort();
    abortedHere = closing = true;
    state.abort();
    session.updateSoon();
}

void SshChannelConnection::confirm()
{
    state.confirm();
    session.updateSoon();
}

// The session's side

void SshChannelConnection::begin()
{
    begun = true;
    fitPackets();
}

void SshChannelConnection::fitPackets()
{
    if (settings.fitsPacketsToMtu && packetBytes() > 0)
        state.limitPackets(packetBytes());
}

void SshChannelConnection::onPacketBytesChanged()
{
    fitPackets();
    if (opened && listener != nullptr)
        listener->onPacketBytesChanged();
}

void SshChannelConnection::request()
{
    begin();
    state.open(channelOpenBytes(forward, session.role, settings.channel.isTunnel));
}

void SshChannelConnection::receive(const SshPacket& packet)
{
    const ssh::Message& message = packet.packet.message;
    if (message.type == ssh::Type::ChannelOpen)
        begin();
    if (!state.receive(message))
        throw cRuntimeError(&session.owner(), "The peer has overrun a channel's window");
    // No window holds unreliable data back, so a reader that pauses loses some.
    const bool hasRoom = message.lane.reliable || unreadTotal < settings.channel.window;
    if (packet.getData() && hasRoom && !peerCloseReported && !state.isAborted()) {
        unread.push_back({packet.getData(), message.lane, packet.getProtocolId()});
        unreadTotal += message.dataBytes;
    }
}

void SshChannelConnection::update(bool carrierIsDry)
{
    if (listener == nullptr)
        return;
    if (state.isOpen() && !state.isAborted() && !std::exchange(opened, true))
        listener->onOpened();
    deliver();
    if (awaitsRoom && isWritable() && !state.isAborted()) {
        awaitsRoom = false;
        listener->onWritable();
    }
    if (unsent.empty() && carrierIsDry && !session.hasWorkToDo() && !std::exchange(allAcknowledged, true))
        listener->onAllAcknowledged();
    if (state.isAborted())
        end(abortedHere ? "aborted" : opened ? "SSH channel aborted" : "SSH channel refused");
    else if (state.isClosed() && peerCloseReported)
        end("");
}

void SshChannelConnection::deliver()
{
    while (opened && receiving && !unread.empty() && !state.isAborted()) {
        const Data data = std::move(unread.front());
        unread.pop_front();
        unreadTotal -= lengthOf(data.bytes);
        state.onConsumed(lengthOf(data.bytes), data.lane);
        Delivery delivery = forward.delivery;
        delivery.stream = data.lane.stream;
        delivery.ordered = data.lane.ordered;
        delivery.protocolId = data.protocolId;
        listener->onReceived(data.bytes, delivery);
    }
    if (opened && state.isAtEnd() && unread.empty() && !state.isAborted() && !std::exchange(peerCloseReported, true))
        listener->onPeerClosed();
}

void SshChannelConnection::end(const std::string& failure)
{
    closing = true;
    if (!failure.empty())
        state.abort();
    unsent.clear();
    unread.clear();
    if (IListener *last = std::exchange(listener, nullptr))
        last->onClosed(failure);
}

std::vector<ssh::Message> SshChannelConnection::takeControl()
{
    if (closing && unsent.empty() && !state.isAborted())
        state.finish();
    return state.takeOutput();
}

std::optional<ssh::Lane> SshChannelConnection::nextLane() const
{
    if (unsent.empty() || state.isAborted())
        return std::nullopt;
    const Data& next = unsent.front();
    const bool hasWindow = !next.lane.reliable || state.sendWindow() >= (keepsBoundaries ? lengthOf(next.bytes) : 1);
    return hasWindow || settings.channel.isTunnel ? std::optional(next.lane) : std::nullopt;
}

Ptr<SshPacket> SshChannelConnection::takeData()
{
    const Data first = unsent.front();
    const int64_t length =
        keepsBoundaries ? lengthOf(first.bytes) : std::min({unsentTotal, state.maxPacket(), state.sendWindow()});
    if (first.lane.reliable && length > state.sendWindow()) {
        takeBytes(length);
        return nullptr;
    }
    auto packet = makeShared<SshPacket>();
    packet->packet.message = state.data(length, first.lane);
    packet->setProtocolId(first.protocolId);
    packet->setData(takeBytes(length));
    return packet;
}

ChunkPtr SshChannelConnection::takeBytes(int64_t length)
{
    unsentTotal -= length;
    std::vector<ChunkPtr> parts;
    while (length > 0) {
        const ChunkPtr next = unsent.front().bytes;
        const int64_t taken = std::min(length, lengthOf(next) - unsentOffset);
        forEachElement(next, unsentOffset, taken, [&](const ChunkPtr& part) { parts.push_back(part); });
        length -= taken;
        if ((unsentOffset += taken) == lengthOf(next)) {
            unsent.pop_front();
            unsentOffset = 0;
        }
    }
    if (parts.size() == 1)
        return parts.front();
    const auto joined = makeShared<SequenceChunk>();
    for (const ChunkPtr& part : parts)
        joined->insertAtBack(part);
    joined->markImmutable();
    return joined->simplify();
}

} // namespace tunnelsim
