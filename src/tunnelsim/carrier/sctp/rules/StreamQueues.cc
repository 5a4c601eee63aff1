#include "tunnelsim/carrier/sctp/rules/StreamQueues.h"

#include <stdexcept>
#include <utility>

namespace tunnelsim::protocol {

void StreamQueues::setFragmentBytes(int64_t bytes)
{
    if (!turnBytes)
        return;
    turnBytes = bytes;
    for (auto& [stream, head] : heads)
        head.bytes = std::min(head.bytes, bytes);
}

void StreamQueues::push(const QueuedMessage& message)
{
    queues[message.stream].messages.push_back(message);
    count(message.stream, message.bytes);
    if (heads.count(message.stream) == 0)
        renewHead(message.stream);
}

std::optional<Fragment> StreamQueues::next(bool startsPacket, int64_t maxBytes) const
{
    if (heads.empty())
        return std::nullopt;
    const std::optional<int> stream = sendingStream ? sendingStream : scheduler->choose(heads, startsPacket);
    if (!stream && !startsPacket)
        return std::nullopt;
    if (!stream || heads.count(*stream) == 0)
        throw std::logic_error("The scheduler must choose a stream that has a message");
    const auto& [messages, sentBytes] = queues.at(*stream);
    return Fragment{messages.front(), sentBytes, std::min(maxBytes, messages.front().bytes - sentBytes)};
}

void StreamQueues::onSent(const Fragment& fragment)
{
    const int stream = fragment.message.stream;
    Queue& queue = queues.at(stream);
    count(stream, -fragment.bytes);
    if (fragment.isFirst() || turnBytes)
        scheduler->onStarted(heads.at(stream));
    queue.sentBytes = fragment.isLast() ? 0 : queue.sentBytes + fragment.bytes;
    if (fragment.isLast())
        queue.messages.pop_front();
    sendingStream = fragment.isLast() || turnBytes ? std::nullopt : std::optional(stream);
    if (!sendingStream)
        renewHead(stream);
}

std::optional<QueuedMessage> StreamQueues::partlySent() const
{
    return sendingStream ? std::optional(heads.at(*sendingStream)) : std::nullopt;
}

bool StreamQueues::shouldPreempt() const
{
    const std::optional<QueuedMessage> sending = partlySent();
    return sending && std::any_of(heads.begin(), heads.end(), [&](const auto& head) {
               return head.first != sending->stream && scheduler->preempts(head.second, *sending);
           });
}

int64_t StreamQueues::rewind()
{
    const int stream = std::exchange(sendingStream, std::nullopt).value();
    const int64_t sentBytes = std::exchange(queues.at(stream).sentBytes, 0);
    count(stream, sentBytes);
    renewHead(stream);
    return sentBytes;
}

int64_t StreamQueues::discard(int stream, uint64_t number)
{
    auto& [messages, sentBytes] = queues.at(stream);
    const auto found =
        std::find_if(messages.begin(), messages.end(), [&](auto& each) { return each.number == number; });
    const bool isHead = found == messages.begin();
    const int64_t rest = found->bytes - (isHead ? std::exchange(sentBytes, 0) : 0);
    count(stream, -rest);
    messages.erase(found);
    if (isHead && sendingStream == stream)
        sendingStream.reset();
    if (isHead)
        renewHead(stream);
    return rest;
}

int64_t StreamQueues::unsentBytes(int stream) const
{
    return static_cast<size_t>(stream) < bytesByStream.size() ? bytesByStream[stream] : 0;
}

void StreamQueues::count(int stream, int64_t bytes)
{
    bytesByStream.resize(std::max<size_t>(bytesByStream.size(), stream + 1));
    bytesByStream[stream] += bytes;
    totalBytes += bytes;
}

void StreamQueues::renewHead(int stream)
{
    const auto& [messages, sentBytes] = queues.at(stream);
    if (messages.empty()) {
        heads.erase(stream);
        return;
    }
    QueuedMessage& head = heads[stream] = messages.front();
    if (turnBytes)
        head.bytes = std::min(*turnBytes, head.bytes - sentBytes);
    scheduler->onWaiting(head);
}

} // namespace tunnelsim::protocol
