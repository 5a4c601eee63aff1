#include "tunnelsim/carrier/sctp/SctpSender.h"

#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/common/Schedule.h"

#include <inet/networklayer/common/FragmentationTag_m.h>

#include <cinttypes>

namespace tunnelsim {

namespace {
const simsignal_t RETRANSMISSION_SIGNAL = cComponent::registerSignal("retransmission");
const simsignal_t ABANDONED_SIGNAL = cComponent::registerSignal("abandoned");
const simsignal_t PREEMPTED_SIGNAL = cComponent::registerSignal("preempted");
} // namespace

SctpSender::SctpSender(TunnelSctpAssociation& association, SctpContext& context, InetPaths& inetPaths,
                       InetRetransmissions& retransmissions, SctpPaths& paths)
    : options(context.options), inetPaths(inetPaths), retransmissions(retransmissions), paths(paths),
      fragmentBytes(fittingBytes()), queues(protocol::makeScheduler(options.scheduler),
                                            options.interleaves ? std::optional(fragmentBytes) : std::nullopt),
      limit(options.sendBuffer, options.reservedBuffer), reliability(context, inetPaths, retransmissions, paths),
      output(association, inetPaths, *this, options.interleaves)
{
}

int64_t SctpSender::fittingBytes() const
{
    return fragmentBytesFor(inetPaths.mtu()) - (options.interleaves ? SctpUserData::INTERLEAVING_BYTES : 0);
}

bool SctpSender::hasRoomFor(int priority) const
{
    const int64_t bytes = limit.forPriority(priority, queues.reservesBuffer());
    return options.countsMemory ? isEmpty() || memory.hasRoom(bytes) : output.bufferedBytes() < bytes;
}

void SctpSender::enqueue(const ChunkPtr& data, const Delivery& delivery)
{
    const int64_t bytes = lengthOf(data);
    if (bytes > std::max(options.sendBuffer, output.peersReceiveBuffer()))
        throw cRuntimeError(options.carrier,
                            "A message of %" PRId64
                            " bytes fits neither sendBuffer nor the peer's sctp.arwnd of %" PRId64,
                            bytes, output.peersReceiveBuffer());
    if (delivery.stream < 0 || delivery.stream >= options.streams)
        throw cRuntimeError(options.carrier, "A message is for stream %d, but streams = %d", delivery.stream,
                            options.streams);
    const auto message = std::make_shared<SctpMessage>(SctpMessage{data, delivery});
    message->number = ++messagesWritten;
    message->memoryCharge = memory.onWritten(bytes, fragmentBytes);
    messagesByNumber[message->number] = message;
    if (delivery.lifetime)
        expiries.emplace(message->expiresAt = later(simTime(), *delivery.lifetime), message->number);
    hasHadLifetimes = hasHadLifetimes || delivery.lifetime.has_value();
    wasAskedForQuickAcks = wasAskedForQuickAcks || delivery.acknowledgeAtOnce;
    queues.push({message->number, delivery.stream, bytes, delivery.priority, delivery.weight});
    limit.onWritten(delivery.priority, bytes);
    output.addBufferedBytes(bytes);
    tellBacklog();
}

void SctpSender::transmit(bool afterSack)
{
    reliability.settle();
    retransmissions.forEachOverdue([this](SctpMessage& message) { giveUp(message); });
    // Only a timeout would tell that a retransmission is lost, and Linux does not wait for that.
    if (afterSack && hasHadLifetimes && options.followsLinux)
        retransmissions.forEachResentInVain([this](SctpMessage& message) { giveUp(message); });
    giveUpExpired();
    if (queues.shouldPreempt())
        preempt();
    paths.followMonitor();
    inetPaths.applyMtu();
    tellBacklog();
    reliability.sendForwardTsn();
    if (options.followsLinux) {
        const auto writes =
            static_cast<int64_t>(messagesWritten - std::exchange(writtenAtLastTransmit, messagesWritten));
        if (const int64_t occasions = writes + (afterSack ? 1 : 0); occasions > 0)
            output.allowLinuxBursts(fragmentBytes, occasions);
    }
    output.transmit(paths.monitor(), afterSack);
}

// INET overwrites a message's own I bit at the end of a burst, so the bit is set last.
void SctpSender::onSending(Packet& packet) const
{
    if (wasAskedForQuickAcks)
        setIBits(packet);
    // A chunk that was cut for a larger MTU cannot be cut again, so IP must be free to (RFC 9260, section 6.9).
    constexpr int IP_HEADER_BYTES = 20;
    if (IP_HEADER_BYTES + packet.getByteLength() <= inetPaths.mtu())
        packet.addTagIfAbsent<FragmentationReq>()->setDontFragment(true);
}

bool SctpSender::onPacketTooBig(const L3Address& remote, int mtu)
{
    if (!inetPaths.lowerMtu(mtu))
        return false;
    options.log([&] { EV_INFO << "The path to " << remote << " has an MTU of " << mtu << " bytes\n"; });
    fragmentBytes = fittingBytes();
    queues.setFragmentBytes(fragmentBytes);
    retransmissions.resendAll(inetPaths.numberOf(remote));
    return true;
}

int64_t SctpSender::messagesAcknowledged() const
{
    uint64_t oldestUnsent = messagesWritten + 1;
    for (const auto& [number, message] : messagesByNumber)
        oldestUnsent = std::min(oldestUnsent, number);
    return static_cast<int64_t>(retransmissions.oldestMessage(oldestUnsent)) - 1;
}

SenderState SctpSender::state() const
{
    SenderState state = output.state(paths.monitor());
    if (state.limit == SendLimit::None && !hasRoomFor(Delivery{}.priority))
        state.limit = SendLimit::SendBuffer;
    state.recovery.value().timeouts = paths.dataTimeouts();
    state.recovery.value().retransmissions = chunksResent;
    return state;
}

// A message that the peer has yet to skip must hold up a shutdown as unsent data does.
void SctpSender::tellBacklog()
{
    output.setBacklog(queues.unsentBytes() + (reliability.isSettled() ? 0 : 1));
}

// Filling packets

std::optional<protocol::Fragment> SctpSender::nextFragment(const protocol::SendOpportunity& opportunity) const
{
    const std::optional<protocol::Fragment> next = queues.next(opportunity.startsPacket, fragmentBytes);
    const bool holdsShortPacket = options.nagle && queues.unsentBytes() < fragmentBytes;
    return next && protocol::mustWait(*next, opportunity, holdsShortPacket) ? std::nullopt : next;
}

const std::shared_ptr<SctpMessage>& SctpSender::messageOf(const protocol::Fragment& fragment) const
{
    return messagesByNumber.at(fragment.message.number);
}

void SctpSender::onSent(const protocol::Fragment& fragment, uint32_t tsn)
{
    SctpMessage& message = *messageOf(fragment);
    message.tsns.push_back(tsn);
    if (fragment.isFirst() && options.interleaves)
        message.id = nextIds[{message.delivery.stream, message.delivery.ordered}]++;
    if (fragment.isLast()) {
        memory.onSent(message.memoryCharge, tsn);
        if (const Transit *transit = transitOf(message.data))
            transit->firstSentAt = simTime();
        expiries.erase({message.expiresAt, message.number});
        messagesByNumber.erase(fragment.message.number);
    }
    queues.onSent(fragment);
    tellBacklog();
}

void SctpSender::onResent(const SctpMessage& message)
{
    chunksResent++;
    options.carrier->emit(RETRANSMISSION_SIGNAL, true);
    if (const Transit *transit = transitOf(message.data))
        transit->resent = true;
}

// Giving up messages

// These are the messages with unsent fragments (RFC 3758, section 4.1).
void SctpSender::giveUpExpired()
{
    while (!expiries.empty() && expiries.begin()->first <= simTime()) {
        const std::shared_ptr<SctpMessage> message = messagesByNumber.at(expiries.begin()->second);
        giveUp(*message);
    }
}

void SctpSender::giveUp(SctpMessage& message)
{
    options.log([&] {
        EV_INFO << "Abandoning message " << message.number << " of stream " << message.delivery.stream << ": "
                << (message.expiresAt <= simTime()
                        ? "its lifetime is over"
                        : "a chunk is lost, and it has had its " +
                              std::to_string(message.delivery.maxRetransmissions.value_or(0)) + " retransmissions")
                << "\n";
    });
    if (messagesByNumber.erase(message.number) == 0)
        reliability.abandon(message);
    else {
        if (!message.tsns.empty()) // or the peer never learns of it
            abandonPartlySent(message);
        output.addBufferedBytes(-queues.discard(message.delivery.stream, message.number));
        memory.onDiscarded(message.memoryCharge);
        expiries.erase({message.expiresAt, message.number});
    }
    options.carrier->emit(ABANDONED_SIGNAL, true);
}

void SctpSender::preempt()
{
    SctpMessage& message = *messagesByNumber.at(queues.partlySent()->number);
    options.log([&] {
        EV_DETAIL << "Interrupting message " << message.number << " of stream " << message.delivery.stream
                  << " for a more important one. It will be sent again from its start\n";
    });
    abandonPartlySent(message);
    message.tsns.clear();
    output.addBufferedBytes(queues.rewind());
    options.carrier->emit(PREEMPTED_SIGNAL, true);
}

// The unsent rest takes a TSN that is never sent, so that there is something to skip (RFC 3758, section 3.5, A3).
void SctpSender::abandonPartlySent(SctpMessage& message)
{
    message.tsns.push_back(output.skipRestOf(message));
    reliability.abandon(message);
}

} // namespace tunnelsim
