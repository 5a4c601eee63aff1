#include "tunnelsim/carrier/sctp/SctpReceiver.h"

#include "tunnelsim/common/Clock.h"

namespace tunnelsim {

namespace {
const simsignal_t WINDOW_SIGNAL = cComponent::registerSignal("advRwnd");
} // namespace

void SctpReceiver::startReceiving()
{
    advertisedWindow = static_cast<int64_t>(state->localRwnd);
    subscribe(WINDOW_SIGNAL, this);
    state->disableReneging = true;
    // INET walks all its streams several times for each chunk, and needs only the first.
    for (auto stream = std::next(receiveStreams.begin()); stream != receiveStreams.end();
         stream = receiveStreams.erase(stream))
        delete stream->second;
}

SctpReceiver::Summary SctpReceiver::process(sctp::SctpHeader& packet, const L3Address& source,
                                            const L3Address& destination)
{
    std::vector<Arrival> arrivals;
    std::optional<uint32_t> sackWindow;
    bool wantsAck = false;
    for (size_t index = 0; index < packet.getSctpChunksArraySize(); index++) {
        auto *chunk = const_cast<sctp::SctpChunk *>(packet.getSctpChunks(index));
        const uint8_t type = chunk->getSctpChunkType();
        wantsAck = wantsAck || type == sctp::DATA || type == sctp::FORWARD_TSN;
        if (type == sctp::DATA)
            arrivals.push_back(disguise(*static_cast<sctp::SctpDataChunk *>(chunk)));
        else if (type == sctp::FORWARD_TSN)
            skip(*static_cast<sctp::SctpForwardTsnChunk *>(chunk), getPath(source));
        else if (type == sctp::SACK)
            sackWindow = static_cast<sctp::SctpSackChunk *>(chunk)->getA_rwnd();
        else if (type == sctp::HEARTBEAT_ACK)
            monitor.onAcknowledged(indexOf(getPath(static_cast<sctp::SctpHeartbeatAckChunk *>(chunk)->getRemoteAddr())),
                                   protocolTime());
    }

    const bool hadGap = hasGap();
    const bool keepsAssociation = processSctpMessage(&packet, source, destination);
    for (const Arrival& arrival : arrivals)
        keepIfAccepted(arrival);
    state->queuedReceivedBytes = received.bytes();
    if (sackWindow)
        onSack(*sackWindow);
    // RFC 9260, sections 6.2 and 6.7.
    if (wantsAck && state->ackState > 0 && (hadGap || hasGap() || !state->dupList.empty()))
        sendSack();
    return {keepsAssociation, sackWindow.has_value()};
}

bool SctpReceiver::hasGap() const
{
    return state->gapList.getNumGaps(sctp::SctpGapList::GT_Any) > 0;
}

// As a middle fragment of stream 0, INET stores the chunk and does nothing more with it.
SctpReceiver::Arrival SctpReceiver::disguise(sctp::SctpDataChunk& chunk) const
{
    const auto *userData = dynamic_cast<const SctpUserData *>(chunk.getEncapsulatedPacket());
    if (userData == nullptr)
        throw cRuntimeError(options.carrier, "Received data that no SctpCarrier sent");
    Arrival arrival{{chunk.getTsn(), chunk.getSid(), chunk.getSsn(), !chunk.getUBit(), chunk.getBBit(), chunk.getEBit(),
                     userData->getByteLength()},
                    {userData->message->data, {}}};
    Delivery& delivery = arrival.second.delivery;
    delivery.stream = chunk.getSid();
    delivery.ordered = !chunk.getUBit();
    delivery.protocolId = chunk.getPpid();
    chunk.setSid(0);
    chunk.setUBit(false);
    chunk.setBBit(false);
    chunk.setEBit(false);
    return arrival;
}

void SctpReceiver::keepIfAccepted(const Arrival& arrival)
{
    sctp::SctpQueue *stored = receiveStreams.at(0)->getOrderedQ();
    if (const sctp::SctpDataVariables *chunk = stored->getChunk(arrival.first.tsn)) {
        stored->deleteMsg(chunk->tsn);
        delete chunk;
        received.add(arrival.first, arrival.second);
        if (const Transit *transit = transitOf(arrival.second.data))
            transit->arrivedAt = simTime();
    }
}

// INET is left with only the new cumulative TSN.
void SctpReceiver::skip(sctp::SctpForwardTsnChunk& chunk, Path *path)
{
    protocol::ForwardTsn forward{chunk.getNewCumTsn(), {}};
    for (size_t index = 0; index < chunk.getSidArraySize(); index++)
        forward.lastSsnByStream[chunk.getSid(index)] = static_cast<uint16_t>(chunk.getSsn(index));
    if (forward.newCumulativeTsn > state->gapList.getCumAckTsn())
        received.skip(forward);
    chunk.setSidArraySize(0);
    state->lastDataSourcePath = path;
}

void SctpReceiver::updateWindow()
{
    state->queuedReceivedBytes = received.bytes();
    const auto buffer = static_cast<int64_t>(state->localRwnd);
    const int64_t window = buffer - received.bytes();
    // RFC 9260, section 6.2, with the quarter of the buffer that FreeBSD and INET wait for.
    const bool isWorthIt = window - advertisedWindow >= buffer / 4;
    const bool nothingMoreToRead = state->swsAvoidanceInvoked && !received.canRead();
    if ((isWorthIt || nothingMoreToRead) && window >= state->swsLimit) {
        state->swsAvoidanceInvoked = false;
        sendSack();
    }
}

void SctpReceiver::receiveSignal(cComponent *source, simsignal_t signal, uintval_t value, cObject *details)
{
    if (signal == WINDOW_SIGNAL)
        advertisedWindow = static_cast<int64_t>(value);
    else
        SctpSender::receiveSignal(source, signal, value, details);
}

} // namespace tunnelsim
