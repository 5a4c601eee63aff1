#include "tunnelsim/carrier/sctp/inet/InetRetransmissions.h"

#include "tunnelsim/carrier/sctp/inet/TunnelSctpAssociation.h"

namespace tunnelsim {

namespace {
const std::shared_ptr<SctpMessage>& messageIn(const sctp::SctpDataVariables *chunk)
{
    return static_cast<SctpUserData *>(chunk->userData)->message;
}

bool hasExpired(const sctp::SctpDataVariables *chunk)
{
    return messageIn(chunk)->expiresAt <= simTime();
}

template <typename Condition>
void giveUpThose(sctp::SctpQueue& queue, Condition condition, const InetRetransmissions::GiveUp& giveUp)
{
    auto& chunks = queue.payloadQueue;
    for (auto next = chunks.begin(); next != chunks.end();) {
        const auto [tsn, chunk] = *next++;
        if (!condition(chunk))
            continue;
        // The copy keeps the message alive while its chunks go.
        const std::shared_ptr<SctpMessage> message = messageIn(chunk);
        giveUp(*message);
        next = chunks.upper_bound(tsn);
    }
}
} // namespace

uint32_t InetRetransmissions::cumulativeAck() const
{
    return association.state->lastTsnAck;
}

bool InetRetransmissions::isSettled(uint32_t tsn) const
{
    const sctp::SctpDataVariables *chunk = association.retransmissionQ->getChunk(tsn);
    return chunk == nullptr || chunk->hasBeenAcked;
}

uint64_t InetRetransmissions::oldestMessage(uint64_t limit) const
{
    for (const auto& [tsn, chunk] : association.retransmissionQ->payloadQueue)
        if (chunk->userData != nullptr)
            limit = std::min(limit, messageIn(chunk)->number);
    return limit;
}

InetRetransmissions::Timeout InetRetransmissions::judgeTimeout(size_t path) const
{
    const auto& chunks = association.retransmissionQ->payloadQueue;
    const auto oldest = std::find_if(chunks.begin(), chunks.end(), [&](const auto& entry) {
        return !entry.second->hasBeenAcked && entry.second->getLastDestinationPath() == paths[path];
    });
    if (oldest == chunks.end())
        return Timeout::NothingOutstanding;
    // A peer that answers but has no room is not a broken path (RFC 9260, section 6.1).
    const bool isWindowProbe =
        association.state->peerWindowFull && chunks.size() == 1 && paths[path]->lastAckTime >= oldest->second->sendTime;
    return isWindowProbe ? Timeout::WindowProbe : Timeout::Loss;
}

void InetRetransmissions::onTimeout(size_t path)
{
    association.state->zeroWindowProbing = true; // keeps INET from counting errors, which the PathMonitor does
    association.process_TIMEOUT_RTX(paths[path]);
}

void InetRetransmissions::resendAll(size_t path)
{
    for (const auto& [tsn, chunk] : association.retransmissionQ->payloadQueue)
        if (!chunk->hasBeenAcked && chunk->countsAsOutstanding && chunk->getLastDestinationPath() == paths[path])
            association.putInTransmissionQ(tsn, chunk);
}

// A probe that the closed window dropped would otherwise wait for a timer that has been backing off.
void InetRetransmissions::onPeerWindow(uint32_t window)
{
    const bool isClosed = window < association.state->swsLimit;
    if (std::exchange(peerWindowWasClosed, isClosed) && !isClosed && association.retransmissionQ->getQueueSize() == 1) {
        sctp::SctpDataVariables *probe = association.retransmissionQ->getFirstChunk();
        association.stopTimer(probe->getLastDestinationPath()->T3_RtxTimer);
        association.putInTransmissionQ(probe->tsn, probe);
    }
}

void InetRetransmissions::redirect(const protocol::PathMonitor& monitor)
{
    for (const auto& [tsn, chunk] : association.transmissionQ->payloadQueue) {
        if (monitor.isUsable(paths.numberOf(chunk->getNextDestinationPath())))
            continue;
        countAsLost(chunk, -1);
        chunk->setNextDestination(paths[monitor.alternativeTo(paths.numberOf(chunk->getLastDestinationPath()))]);
        countAsLost(chunk, +1);
    }
}

void InetRetransmissions::forEachOverdue(const GiveUp& giveUp)
{
    const auto isOverdue = [](const sctp::SctpDataVariables *chunk) {
        const std::optional<int> limit = messageIn(chunk)->delivery.maxRetransmissions;
        return (limit && static_cast<int>(chunk->numberOfRetransmissions) >= *limit) || hasExpired(chunk);
    };
    giveUpThose(*association.transmissionQ, isOverdue, giveUp);
}

void InetRetransmissions::forEachResentInVain(const GiveUp& giveUp)
{
    const auto isTooLate = [](const sctp::SctpDataVariables *chunk) {
        return chunk->numberOfRetransmissions > 0 && !chunk->hasBeenAcked && hasExpired(chunk);
    };
    giveUpThose(*association.retransmissionQ, isTooLate, giveUp);
}

void InetRetransmissions::forget(const SctpMessage& message)
{
    for (const uint32_t tsn : message.tsns)
        if (sctp::SctpDataVariables *chunk = association.retransmissionQ->getChunk(tsn))
            forget(chunk);
}

void InetRetransmissions::forget(sctp::SctpDataVariables *chunk)
{
    sctp::SctpPathVariables *path = chunk->getLastDestinationPath();
    // This is the one way that INET offers a subclass to take a chunk out of its counters.
    chunk->prMethod = sctp::PR_RTX;
    chunk->allowedNoRetransmissions = 0;
    association.chunkMustBeAbandoned(chunk, path);
    if (path->outstandingBytes == 0)
        association.stopTimer(path->T3_RtxTimer);
    if (association.transmissionQ->payloadQueue.erase(chunk->tsn) > 0)
        countAsLost(chunk, -1);
    chunk->queuedOnPath->queuedBytes -= chunk->booksize;
    association.state->queuedSentBytes -= chunk->booksize;
    association.state->sendBuffer -= chunk->len / 8;
    association.retransmissionQ->deleteMsg(chunk->tsn);
    delete chunk;
}

void InetRetransmissions::countAsLost(const sctp::SctpDataVariables *chunk, int sign)
{
    const L3Address& destination = chunk->getNextDestination();
    association.qCounter.roomTransQ[destination] += sign * ADD_PADDING(chunk->len / 8 + SCTP_DATA_CHUNK_LENGTH);
    association.qCounter.bookedTransQ[destination] += sign * chunk->booksize;
}

} // namespace tunnelsim
