#include "tunnelsim/security/quic/StreamsConnection.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/security/quic/Quic.h"

namespace tunnelsim {

StreamsConnection::StreamsConnection(Quic& module, protocol::Role role, protocol::Address peer, uint64_t identifier)
    : QuicConnection(module, role, peer, identifier), streamCount(module.service().streams)
{
}

void StreamsConnection::send(const ChunkPtr& data, const Delivery& delivery)
{
    if (delivery.stream < 0 || delivery.stream >= streamCount)
        throw cRuntimeError(&module, "There is no stream %d, because streams = %d", delivery.stream, streamCount);
    if (isClosing())
        return;
    endpoint.streams().write(lengthOf(data), {{}, data, delivery.stream, 0, delivery.priority, delivery.weight});
    awaitsAcknowledgement = true;
    if (isFull(delivery.stream))
        fullStreams.insert(delivery.stream);
    updateSoon(); // So the writes of one moment share their packets, and the scheduler has a choice.
}

void StreamsConnection::sendClose()
{
    endpoint.finish();
    updateSoon();
}

void StreamsConnection::tellAbove()
{
    if (!hasOpened() && endpoint.isEstablished() && !endpoint.hasEnded())
        open();
    if (!hasOpened())
        return;
    readMessages();
    const size_t fullBefore = fullStreams.size();
    for (auto stream = fullStreams.begin(); stream != fullStreams.end();)
        stream = isFull(*stream) ? std::next(stream) : fullStreams.erase(stream);
    if (fullStreams.size() < fullBefore && !isClosing())
        above->onWritable();
    if (!hasFailed() && isAllAcknowledged() && std::exchange(awaitsAcknowledgement, false))
        above->onAllAcknowledged();
}

void StreamsConnection::readMessages()
{
    bool readsOn = false;
    while (isReceiving() && !hasFailed() && !readsOn) {
        if (const quic::MessagePtr message = endpoint.streams().takeMessage())
            deliver(*message);
        else
            readsOn = true;
    }
    if (endpoint.onRead(protocolTime(), readsOn))
        updateSoon();
    if (readsOn && endpoint.peerHasFinished())
        reportPeerClosed();
}

void StreamsConnection::deliver(const quic::Message& message)
{
    const auto& data = std::any_cast<const ChunkPtr&>(message.data);
    if (const Transit *transit = transitOf(data)) {
        transit->firstSentAt = toSimTime(message.firstSentAt);
        transit->resent = message.wasResent;
        if (message.arrivedAt < protocolTime())
            transit->arrivedAt = toSimTime(message.arrivedAt);
    }
    Delivery delivery;
    delivery.stream = message.stream;
    above->onReceived(data, delivery);
}

} // namespace tunnelsim
