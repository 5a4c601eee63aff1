#include "tunnelsim/security/quic/rules/QuicStream.h"

#include <algorithm>

namespace tunnelsim::protocol::quic {

void SendStream::write(int64_t bytes, const MessagePtr& message)
{
    message->range = {written, written + bytes};
    written += bytes;
    waiting.push_back(message);
}

void SendStream::onLost(Frame frame)
{
    for (const MessagePtr& message : frame.messages)
        message->wasResent = true;
    lost.push_back(std::move(frame));
}

Frame SendStream::take(Time now, int room, int64_t credit)
{
    if (!lost.empty())
        return takeLost(room);
    Frame frame{kind, 0, stream, {sent, sent}};
    frame.range.end = sent += std::min({int64_t{room - frame.bytes()}, credit, unsentBytes()});
    while (!waiting.empty() && waiting.front()->range.start < sent) {
        frame.messages.push_back(waiting.front());
        if (waiting.front()->range.end > sent)
            break;
        waiting.front()->firstSentAt = now;
        waiting.pop_front();
    }
    return frame;
}

Frame SendStream::takeLost(int room)
{
    Frame frame = lost.front();
    const int excess = frame.bytes() - room;
    if (excess <= 0) {
        lost.pop_front();
        return frame;
    }
    lost.front().range.start = frame.range.end -= excess;
    for (Frame *part : {&frame, &lost.front()}) {
        const auto isOutside = [part](const MessagePtr& message) {
            return message->range.end <= part->range.start || message->range.start >= part->range.end;
        };
        part->messages.erase(std::remove_if(part->messages.begin(), part->messages.end(), isOutside),
                             part->messages.end());
    }
    return frame;
}

void ReceiveStream::receive(Time now, const Frame& frame, std::deque<MessagePtr>& ready)
{
    const int64_t before = bytesInOrder();
    arrived.insert(frame.range);
    for (const MessagePtr& message : frame.messages) {
        if (message->range.end > before)
            begun.emplace(message->range.end, message);
        if (arrived.rangeAt(frame.range.start)->contains(message->range))
            message->arrivedAt = std::min(message->arrivedAt, now);
    }
    for (const int64_t end = bytesInOrder(); !begun.empty() && begun.begin()->first <= end; begun.erase(begun.begin()))
        ready.push_back(begun.begin()->second);
}

} // namespace tunnelsim::protocol::quic
