#include "tunnelsim/carrier/sctp/inet/InetSender.h"

#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/carrier/sctp/inet/TunnelSctpAssociation.h"

namespace tunnelsim {

namespace {
// INET tells of each chunk that it sends only by these signals.
const simsignal_t TSN_SENT_SIGNAL = cComponent::registerSignal("pathTsnSent");
const simsignal_t FAST_RESENT_SIGNAL = cComponent::registerSignal("pathTsnFastRTX");
const simsignal_t TIMER_RESENT_SIGNAL = cComponent::registerSignal("pathTsnTimerBasedRTX");
} // namespace

InetSender::InetSender(TunnelSctpAssociation& association, InetPaths& paths, ISource& source, bool interleaves)
    : association(association), paths(paths), source(source), interleaves(interleaves),
      maxBurst(static_cast<int>(association.state->maxBurst))
{
    association.setStreamChooser([this] { return offerFragment(); });
    for (const simsignal_t signal : {TSN_SENT_SIGNAL, FAST_RESENT_SIGNAL, TIMER_RESENT_SIGNAL})
        association.subscribe(signal, this);

    sctp::SctpStateVariables& state = *association.state;
    state.fragPoint = fragmentBytesFor(paths.mtu());
    state.lastTsnAck = state.nextTsn - 1;
    state.prMethod = sctp::PR_NONE;
    state.nagleEnabled = false;
    state.checkSackSeqNumber = true; // or a SACK that was overtaken would look like reneging
    state.firstDataSent = true;      // or INET would send one chunk and wait
    state.resetPending = true;       // see transmit()
}

// INET's handlers send as they go, on any path, and crash on a packet whose SACK finds no data to join it. So they
// run with `resetPending`, under which they send only SACKs, and data leaves here with no SACK in sight.
void InetSender::transmit(const protocol::PathMonitor& monitor, bool afterSack)
{
    sctp::SctpStateVariables& state = *association.state;
    const uint64_t transmittedBefore = association.getStatistics().transmittedBytes;
    cMessage *const neverScheduled = association.StartAddIP;
    cMessage *const sackTimer = std::exchange(association.SackTimer, neverScheduled);
    const uint32_t ackState = std::exchange(state.ackState, 0);
    state.sackAllowed = state.resetPending = false;
    // With CMT, whichever path is asked first takes a short backlog, so the turn goes round.
    const size_t first = state.allowCMT ? state.nextTsn % paths.size() : 0;
    for (size_t turn = 0; turn < paths.size(); turn++) {
        const size_t path = (first + turn) % paths.size();
        if (!monitor.isUsable(path) || !maySendOn(paths[path], afterSack))
            continue;
        state.peerWindowFull = state.peerRwnd < state.swsLimit;
        association.sendOnPath(paths[path]);
        state.peerRwnd = std::max<int64_t>(static_cast<int64_t>(state.peerRwnd), 0);
    }
    withdrawOffer();
    state.resetPending = true;
    state.ackState = ackState;
    association.SackTimer = sackTimer;
    if (sackTimer->isScheduled() && association.getStatistics().transmittedBytes > transmittedBefore)
        association.sendSack();
}

void InetSender::allowLinuxBursts(int64_t fragmentBytes, int64_t occasions)
{
    constexpr int64_t INET_LONGEST_BURST = 500;
    association.state->maxBurst =
        std::min(protocol::linuxBurst(maxBurst, paths.mtu(), fragmentBytes, occasions), INET_LONGEST_BURST);
    for (size_t path = 0; path < paths.size(); path++)
        paths[path]->packetsInBurst = 0;
}

// INET would let every call retransmit a packet beyond the window. Only a fast retransmission may.
bool InetSender::maySendOn(const sctp::SctpPathVariables *path, bool afterSack) const
{
    const auto& chunks = association.transmissionQ->payloadQueue;
    if (path->outstandingBytes < path->cwnd)
        return source.unsentBytes() > 0 || !chunks.empty();
    return afterSack && std::any_of(chunks.begin(), chunks.end(), [&](const auto& entry) {
               return entry.second->hasBeenFastRetransmitted && entry.second->getNextDestinationPath() == path;
           });
}

int32_t InetSender::offerFragment()
{
    const sctp::SctpStateVariables& state = *association.state;
    const std::optional<protocol::Fragment> next =
        source.nextFragment({state.ssNextStream, state.outstandingBytes > 0, static_cast<int64_t>(state.peerRwnd)});
    if (!next)
        return -1;
    const int stream = next->message.stream;
    if (offered && offered->message.number == next->message.number)
        return stream;
    withdrawOffer();
    offered = next;

    const std::shared_ptr<SctpMessage>& message = source.messageOf(*next);
    auto *chunk = new sctp::SctpDataMsg();
    const auto fragmentNumber = interleaves ? std::optional<uint32_t>(message->tsns.size()) : std::nullopt;
    chunk->encapsulate(new SctpUserData(message, next->offset, next->bytes, fragmentNumber));
    chunk->setSid(stream);
    chunk->setPpid(message->delivery.protocolId);
    chunk->setOrdered(message->delivery.ordered);
    chunk->setFragment(true);
    chunk->setBBit(next->isFirst());
    chunk->setEBit(next->isLast());
    chunk->setBooksize(next->bytes);
    sctp::SctpSendStream& sendStream = *association.sendStreams.at(stream);
    sendStream.getStreamQ()->insert(chunk);
    if (next->isFirst())
        message->ssn = sendStream.getNextStreamSeqNum();
    return stream;
}

void InetSender::withdrawOffer()
{
    if (offered)
        delete association.sendStreams.at(offered->message.stream)->getStreamQ()->pop();
    offered.reset();
}

void InetSender::receiveSignal(cComponent * /*emitter*/, simsignal_t signal, uintval_t value, cObject * /*details*/)
{
    const auto tsn = static_cast<uint32_t>(value);
    if (signal != TSN_SENT_SIGNAL) {
        source.onResent(*static_cast<SctpUserData *>(association.retransmissionQ->getChunk(tsn)->userData)->message);
        return;
    }
    if (interleaves) // INET takes them off with the payload
        addBufferedBytes(SctpUserData::INTERLEAVING_BYTES);
    source.onSent(*std::exchange(offered, std::nullopt), tsn);
    association.state->ssNextStream = false;       // INET sets it again when the packet leaves
    association.state->lastMsgWasFragment = false; // or it would not ask for the next
}

void InetSender::setBacklog(int64_t bytes)
{
    association.qCounter.roomSumSendStreams = association.qCounter.bookedSumSendStreams = bytes;
}

uint32_t InetSender::skipRestOf(const SctpMessage& message)
{
    if (message.delivery.ordered)
        association.sendStreams.at(message.delivery.stream)->setNextStreamSeqNum(message.ssn + 1);
    return association.state->nextTsn++;
}

int64_t InetSender::bufferedBytes() const
{
    return static_cast<int64_t>(association.state->sendBuffer);
}

void InetSender::addBufferedBytes(int64_t bytes)
{
    association.state->sendBuffer += bytes;
}

int64_t InetSender::peersReceiveBuffer() const
{
    return static_cast<int64_t>(association.state->initialPeerRwnd);
}

SenderState InetSender::state(const protocol::PathMonitor& monitor) const
{
    const sctp::SctpStateVariables& state = *association.state;
    SenderState::Recovery recovery;
    bool hasRoom = false;
    for (size_t path = 0; path < paths.size(); path++)
        if (state.allowCMT ? monitor.isUsable(path) : path == monitor.current()) {
            recovery.windowBytes += paths[path]->cwnd;
            recovery.roundTrip = std::max(recovery.roundTrip, paths[path]->srtt);
            hasRoom = hasRoom || paths[path]->outstandingBytes < paths[path]->cwnd;
        }
    recovery.inFlightBytes = static_cast<int64_t>(state.outstandingBytes);
    recovery.progress = state.lastTsnAck;
    const int64_t unsent = source.unsentBytes();
    const bool isCongested = !hasRoom && (unsent > 0 || !association.transmissionQ->payloadQueue.empty());
    const bool isPeerFull = static_cast<int64_t>(state.peerRwnd) < std::max<int64_t>(state.swsLimit, paths.mtu());
    SendLimit limit = SendLimit::None;
    if (!isCongested && unsent > 0 && isPeerFull)
        limit = SendLimit::PeerWindow;
    else if (isCongested || unsent >= paths.mtu()) // the limit on bursts is part of congestion control
        limit = SendLimit::CongestionWindow;
    else if (unsent > 0 && recovery.inFlightBytes <= paths.mtu())
        limit = SendLimit::Nagle;
    return {limit, unsent, recovery};
}

} // namespace tunnelsim
