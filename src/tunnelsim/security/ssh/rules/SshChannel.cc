#include "tunnelsim/security/ssh/rules/SshChannel.h"

#include <algorithm>
#include <utility>

namespace tunnelsim::protocol::ssh {

namespace {
constexpr int64_t UINT32 = 4;
constexpr int64_t TYPE_AND_CHANNEL = 1 + UINT32;
constexpr int64_t FAILURE_TEXTS = stringBytes(sizeof "Connection refused" - 1) + stringBytes(0);
} // namespace

Channel::Channel(uint32_t id, const ChannelSettings& settings) : id(id), settings(settings), window(settings.window) {}

void Channel::open(int64_t targetBytes)
{
    send({Type::ChannelOpen, TYPE_AND_CHANNEL + 2 * UINT32 + targetBytes, 0, id, window, settings.maxPacket});
}

void Channel::confirm()
{
    if (!std::exchange(owesAnswer, false))
        return;
    opened = true;
    send({Type::ChannelOpenConfirmation, TYPE_AND_CHANNEL + 3 * UINT32, 0, id, window, settings.maxPacket});
}

bool Channel::receive(const Message& message)
{
    switch (message.type) {
    case Type::ChannelOpen:
    case Type::ChannelOpenConfirmation:
        peerId = message.senderChannel;
        peerWindow = peerFirstWindow = message.window;
        peerMaxPacket = message.maxPacket;
        (message.type == Type::ChannelOpen ? owesAnswer : opened) = true;
        break;
    case Type::ChannelOpenFailure: aborted = sentClose = receivedClose = true; break;
    case Type::ChannelWindowAdjust: peerWindow += message.window; break;
    case Type::ChannelData: window -= message.lane.reliable ? settings.bufferedBytes(message.dataBytes) : 0; break;
    case Type::ChannelEof: peerTotalBytes = message.totalBytes; break;
    case Type::ChannelClose:
        receivedClose = true;
        aborted = aborted || !sentEof || peerTotalBytes < 0;
        break;
    default: return false;
    }
    closeIfDone();
    return window >= 0 || settings.isTunnel;
}

int64_t Channel::maxPacket() const
{
    return std::min(settings.maxPacket, peerMaxPacket);
}

Message Channel::data(int64_t bytes, const Lane& lane)
{
    if (lane.reliable) {
        peerWindow -= bytes;
        sentBytes += bytes;
    }
    Message message{Type::ChannelData, settings.dataHeaderBytes() + bytes, peerId};
    message.dataBytes = bytes;
    message.lane = lane;
    return message;
}

void Channel::onConsumed(int64_t bytes, const Lane& lane)
{
    if (!lane.reliable)
        return;
    consumedBytes += bytes;
    uncreditedBytes += settings.bufferedBytes(bytes);
    // OpenSSH's rule: once more than three packets, or half of the window, are used.
    const bool isWorthIt = settings.window - window > 3 * settings.maxPacket || window < settings.window / 2;
    if (isWorthIt && peerTotalBytes < 0 && !sentClose) {
        window += uncreditedBytes;
        send({Type::ChannelWindowAdjust, TYPE_AND_CHANNEL + UINT32, 0, 0, std::exchange(uncreditedBytes, 0)});
    }
    closeIfDone();
}

void Channel::finish()
{
    if (sentClose || std::exchange(sentEof, true))
        return;
    // On other streams, data can arrive after the EOF. The count tells the peer what to wait for.
    Message eof{Type::ChannelEof, TYPE_AND_CHANNEL + (settings.carriesSctp ? 2 * UINT32 : 0)};
    eof.totalBytes = sentBytes;
    send(eof);
    closeIfDone();
}

void Channel::abort()
{
    aborted = true;
    if (std::exchange(owesAnswer, false)) {
        send({Type::ChannelOpenFailure, TYPE_AND_CHANNEL + UINT32 + FAILURE_TEXTS});
        sentClose = receivedClose = true;
    }
    closeIfDone();
}

void Channel::closeIfDone()
{
    if (opened && (aborted || (sentEof && isAtEnd())) && !std::exchange(sentClose, true))
        send({Type::ChannelClose, TYPE_AND_CHANNEL});
}

void Channel::send(Message message)
{
    message.recipientChannel = peerId;
    output.push_back(message);
}

std::vector<Message> Channel::takeOutput()
{
    return std::exchange(output, {});
}

} // namespace tunnelsim::protocol::ssh
