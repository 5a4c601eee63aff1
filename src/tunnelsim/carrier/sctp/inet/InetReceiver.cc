#include "tunnelsim/carrier/sctp/inet/InetReceiver.h"

#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/carrier/sctp/inet/TunnelSctpAssociation.h"
#include "tunnelsim/carrier/sctp/rules/SctpWindows.h"
#include "tunnelsim/common/Parameters.h"

namespace tunnelsim {

namespace {
const simsignal_t ADVERTISED_WINDOW_SIGNAL = cComponent::registerSignal("advRwnd");
} // namespace

InetReceiver::InetReceiver(TunnelSctpAssociation& association, const SctpOptions& options)
    : association(association), carrier(*options.carrier), followsLinux(options.followsLinux),
      interleaves(options.interleaves), advertisedWindow(static_cast<int64_t>(association.state->localRwnd))
{
    association.subscribe(ADVERTISED_WINDOW_SIGNAL, this);
    association.state->disableReneging = true;
    // Linux advertises, and uses, a window down to its last byte.
    if (followsLinux)
        association.state->swsLimit = 1;
    // INET walks all its streams several times for each chunk, and needs only the first.
    auto& streams = association.receiveStreams;
    for (auto stream = std::next(streams.begin()); stream != streams.end(); stream = streams.erase(stream))
        delete stream->second;
}

bool InetReceiver::process(sctp::SctpHeader& packet, const L3Address& source, const L3Address& destination)
{
    std::vector<Arrival> arrivals;
    bool wantsAck = false;
    editChunks(packet, [&](sctp::SctpChunk& chunk) {
        const uint8_t type = chunk.getSctpChunkType();
        wantsAck = wantsAck || type == sctp::DATA || type == sctp::FORWARD_TSN;
        if (type == sctp::DATA)
            arrivals.push_back(disguise(static_cast<sctp::SctpDataChunk&>(chunk)));
        else if (type == sctp::FORWARD_TSN)
            skip(static_cast<sctp::SctpForwardTsnChunk&>(chunk), source);
    });

    // Linux delays the SACK for a packet that fills the last gap, as for any other.
    const bool hadGap = hasGap() && !followsLinux;
    const bool keepsAssociation = association.processSctpMessage(&packet, source, destination);
    for (const Arrival& arrival : arrivals)
        keepIfAccepted(arrival);
    sctp::SctpStateVariables& state = *association.state;
    state.queuedReceivedBytes = received.bytes();
    // A gap or a duplicate is acknowledged at once (RFC 9260, sections 6.2 and 6.7).
    if (wantsAck && state.ackState > 0 && (hadGap || hasGap() || !state.dupList.empty()))
        association.sendSack();
    return keepsAssociation;
}

bool InetReceiver::hasGap() const
{
    return association.state->gapList.getNumGaps(sctp::SctpGapList::GT_Any) > 0;
}

// If the chunk looks like a middle fragment of stream 0, INET stores it and does nothing more with it.
InetReceiver::Arrival InetReceiver::disguise(sctp::SctpDataChunk& chunk) const
{
    const auto *userData = dynamic_cast<const SctpUserData *>(chunk.getEncapsulatedPacket());
    if (userData == nullptr)
        throw cRuntimeError(&carrier, "Received data that no SctpCarrier sent");
    Arrival arrival{{chunk.getTsn(), chunk.getSid(), chunk.getSsn(), !chunk.getUBit(), chunk.getBBit(), chunk.getEBit(),
                     userData->bytes},
                    {userData->message->data, {}}};
    if (userData->fragmentNumber.has_value() != interleaves)
        refuse(carrier.par("interleaving"), "must be the same at both ends");
    if (interleaves)
        arrival.first.place = {userData->message->id.value(), *userData->fragmentNumber};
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

void InetReceiver::keepIfAccepted(const Arrival& arrival)
{
    sctp::SctpQueue *stored = association.receiveStreams.at(0)->getOrderedQ();
    if (const sctp::SctpDataVariables *chunk = stored->getChunk(arrival.first.tsn)) {
        stored->deleteMsg(chunk->tsn);
        delete chunk;
        received.add(arrival.first, arrival.second);
        if (const Transit *transit = transitOf(arrival.second.data))
            transit->arrivedAt = simTime();
    }
}

// INET is left with only the new cumulative TSN.
void InetReceiver::skip(sctp::SctpForwardTsnChunk& chunk, const L3Address& source)
{
    if (chunk.getNewCumTsn() > association.state->gapList.getCumAckTsn())
        received.skip(contentOf(chunk));
    chunk.setSidArraySize(0);
    association.state->lastDataSourcePath = association.getPath(source);
}

SctpMessage InetReceiver::read()
{
    auto message = received.read();
    ASSERT(message.header.bytes == lengthOf(message.content.data));
    return std::move(message.content);
}

void InetReceiver::updateWindow(bool isReading)
{
    sctp::SctpStateVariables& state = *association.state;
    const auto buffer = static_cast<int64_t>(state.localRwnd);
    // Linux also makes room when what fills the buffer lies behind a gap.
    if (isReading && (followsLinux || !hasGap()))
        received.readPart(state.gapList.getCumAckTsn(), buffer - received.bytes() < state.swsLimit);
    state.queuedReceivedBytes = received.bytes();
    const int64_t window = buffer - received.bytes();
    const bool nothingMoreToRead = state.swsAvoidanceInvoked && !received.canRead();
    if ((protocol::isWorthAdvertising(window, advertisedWindow, buffer, followsLinux) || nothingMoreToRead) &&
        window >= state.swsLimit) {
        state.swsAvoidanceInvoked = false;
        association.sendSack();
    }
}

void InetReceiver::receiveSignal(cComponent * /*emitter*/, simsignal_t /*signal*/, uintval_t value,
                                 cObject * /*details*/)
{
    advertisedWindow = static_cast<int64_t>(value);
}

} // namespace tunnelsim
