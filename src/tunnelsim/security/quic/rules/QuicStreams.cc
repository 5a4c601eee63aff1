#include "tunnelsim/security/quic/rules/QuicStreams.h"

#include <utility>

namespace tunnelsim::protocol::quic {

namespace {
// quic-go's sizes.
FlowWindow streamWindow(int64_t maxWindow)
{
    return {512 << 10, std::min<int64_t>(6 << 20, maxWindow)};
}

FlowWindow connectionWindow(int64_t maxWindow)
{
    return {768 << 10, maxWindow};
}
} // namespace

Streams::Streams(const std::string& scheduler, int64_t maxWindow)
    : scheduler(makeScheduler(scheduler)), maxWindow(maxWindow), window(connectionWindow(maxWindow))
{
}

void Streams::setPeerWindow(int64_t peerMaxWindow)
{
    firstStreamLimit = streamWindow(peerMaxWindow).size();
    onLimit({Frame::Kind::MaxData, connectionWindow(peerMaxWindow).size()});
}

// Sending

void Streams::write(int64_t bytes, Message message)
{
    const int stream = message.stream;
    message.number = written++;
    unsent += bytes;
    unacknowledged += bytes;
    auto found = sending.find(stream);
    if (found == sending.end())
        found = sending.emplace(stream, Outgoing{SendStream(Frame::Kind::Stream, stream)}).first;
    found->second.stream.write(bytes, std::make_shared<Message>(std::move(message)));
    refresh(stream);
}

std::optional<Frame> Streams::take(Time now, int room, bool startsPacket)
{
    const std::optional<int> stream = scheduler->choose(heads, startsPacket);
    if (!stream)
        return std::nullopt;
    scheduler->onStarted(heads.at(*stream));
    heads.erase(*stream);
    Outgoing& outgoing = sending.at(*stream);
    const int64_t before = outgoing.stream.sentBytes();
    Frame frame = outgoing.stream.take(now, room, creditOf(outgoing));
    credit -= outgoing.stream.sentBytes() - before;
    unsent -= outgoing.stream.sentBytes() - before;
    credit > 0 ? refresh(*stream) : refreshAll();
    return frame;
}

void Streams::onLost(Frame frame)
{
    const int stream = frame.stream;
    sending.at(stream).stream.onLost(std::move(frame));
    refresh(stream);
}

void Streams::onLimit(const Frame& frame)
{
    if (frame.kind == Frame::Kind::MaxStreamData) {
        int64_t& own = sending.at(frame.stream).limit;
        own = std::max(own, frame.value);
    }
    else if (frame.value > limit) {
        credit += frame.value - limit;
        limit = frame.value;
    }
    refreshAll();
}

int64_t Streams::unsentBytes(int stream) const
{
    const auto found = sending.find(stream);
    return found != sending.end() ? found->second.stream.unsentBytes() : 0;
}

int64_t Streams::creditOf(const Outgoing& outgoing) const
{
    return std::min(credit, std::max(outgoing.limit, firstStreamLimit) - outgoing.stream.sentBytes());
}

// To the scheduler, each frame is a message of about a packet.
void Streams::refresh(int stream)
{
    const Outgoing& outgoing = sending.at(stream);
    if (!outgoing.stream.hasData(creditOf(outgoing)))
        heads.erase(stream);
    else if (heads.count(stream) == 0) {
        const Message& next = outgoing.stream.head();
        const int64_t bytes = std::clamp<int64_t>(outgoing.stream.unsentBytes(), 1, LEAST_DATAGRAM);
        scheduler->onWaiting(heads[stream] = {next.number, stream, bytes, next.priority, next.weight});
    }
}

void Streams::refreshAll()
{
    for (const auto& [stream, outgoing] : sending)
        refresh(stream);
}

// Receiving

void Streams::receive(Time now, const Frame& frame)
{
    auto found = receiving.find(frame.stream);
    if (found == receiving.end())
        found = receiving.emplace(frame.stream, Incoming{streamWindow(maxWindow)}).first;
    found->second.stream.receive(now, frame, ready);
    withNews.insert(frame.stream);
}

MessagePtr Streams::takeMessage()
{
    if (ready.empty())
        return nullptr;
    MessagePtr message = std::move(ready.front());
    ready.pop_front();
    taken++;
    countAsRead(receiving.at(message->stream), message->range.end);
    return message;
}

void Streams::countAsRead(Incoming& incoming, int64_t upTo)
{
    if (upTo > incoming.readBytes)
        readBytes += upTo - std::exchange(incoming.readBytes, upTo);
}

void Streams::onRead(Time now, bool readsOn, Duration roundTrip, std::deque<Frame>& frames)
{
    if (withNews.empty())
        return;
    for (const int stream : withNews) {
        Incoming& incoming = receiving.at(stream);
        if (readsOn)
            countAsRead(incoming, incoming.stream.bytesInOrder());
        if (const std::optional<int64_t> granted = incoming.window.onRead(now, incoming.readBytes, roundTrip))
            frames.push_back({Frame::Kind::MaxStreamData, *granted, stream});
        window.growTo(incoming.window.size() * 3 / 2);
    }
    if (readsOn)
        withNews.clear();
    if (const std::optional<int64_t> granted = window.onRead(now, readBytes, roundTrip))
        frames.push_back({Frame::Kind::MaxData, *granted});
}

} // namespace tunnelsim::protocol::quic
