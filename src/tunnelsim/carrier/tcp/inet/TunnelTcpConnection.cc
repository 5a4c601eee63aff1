#include "tunnelsim/carrier/tcp/inet/TunnelTcpConnection.h"

#include "tunnelsim/carrier/tcp/SenderReport.h"
#include "tunnelsim/carrier/tcp/inet/TcpOptions.h"
#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/EcnField.h"
#include "tunnelsim/common/EventOrder.h"
#include "tunnelsim/common/PacketContent.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/networklayer/common/FragmentationTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/contract/IL3AddressType.h>

namespace tunnelsim {

Define_Module(TunnelTcpConnection);

namespace {
using Decision = protocol::TcpSender::Decision;
using Segment = protocol::TcpSender::Segment;

const simsignal_t NUM_RTOS_SIGNAL = cComponent::registerSignal("numRtos");

int64_t payloadBytesOf(const Packet& segment, const tcp::TcpHeader& header)
{
    return segment.getByteLength() - header.getHeaderLength().get<B>();
}
} // namespace

TunnelTcpConnection::~TunnelTcpConnection()
{
    cancelAndDelete(timer);
    cancelAndDelete(refill);
}

void TunnelTcpConnection::preDelete(cComponent *root)
{
    if (user != nullptr)
        user->onTcpDetached();
    host().forgetConnection(*this);
    TcpLifecycle::preDelete(root);
}

void TunnelTcpConnection::startTransfer()
{
    const protocol::Time now = protocolTime();
    sender = makeSender();
    sender->observe([this](Decision decision) { onDecision(decision); });
    sender->write(now, sendQueue->getBytesAvailable(state->iss + 1));
    ackPolicy = std::make_unique<protocol::AckPolicy>(host().settings(), receiveWindow().initialBytes());
    receiveWindow().startTuning(now, sender->segmentSize(), host().settings().receiveWindowRamp);
    timer = new cMessage("timer");
    refill = new cMessage("refill");
    refill->setSchedulingPriority(DEFERRED_KERNEL_PRIORITY);
    state->last_ack_sent = state->rcv_nxt;
    dontFragment = host().par("pathMtuDiscovery");
    countsQueuedSegments = leavesThroughQueue() && host().par("interfaceBackPressure");
}

// The application's side

SenderState TunnelTcpConnection::senderState() const
{
    return sender ? stateOf(*sender, retransmissions) : SenderState{SendLimit::Handshake};
}

void TunnelTcpConnection::write(const ChunkPtr& data)
{
    Enter_Method_Silent();
    static_cast<IndexedSendQueue *>(sendQueue)->push(data);
    sender->write(protocolTime(), lengthOf(data), static_cast<int>(queuedSegments.held()));
    transmit();
}

void TunnelTcpConnection::process_SEND(tcp::TcpEventCode& event, TcpCommand *command, cMessage *message)
{
    const int64_t bytes = check_and_cast<Packet *>(message)->getByteLength();
    TcpLifecycle::process_SEND(event, command, message);
    if (sender) {
        sender->write(protocolTime(), bytes, static_cast<int>(queuedSegments.held()));
        transmit();
    }
}

void TunnelTcpConnection::process_READ_REQUEST(tcp::TcpEventCode& event, TcpCommand *command, cMessage *message)
{
    TcpLifecycle::process_READ_REQUEST(event, command, message);
    if (sender)
        finishReading();
}

void TunnelTcpConnection::finishReading()
{
    const protocol::Time now = protocolTime();
    receiveWindow().onRead(now, sackReporter.expected());
    ackPolicy->onRead(now);
    if (receiveQueue->getAmountOfBufferedBytes() == 0)
        ackPolicy->onDrained(now);
    if (receiveWindow().isWorthAnUpdate() && !isAtEndOfStream())
        ackPolicy->requestAck(now);
    if (ackPolicy->isDue(now)) {
        Enter_Method_Silent();
        transmit();
    }
}

bool TunnelTcpConnection::isAtEndOfStream()
{
    // INET counts the FIN in rcv_nxt, and the queue counts only data.
    return received().offsetOf(state->rcv_nxt) > sackReporter.expected() &&
           receiveQueue->getAmountOfBufferedBytes() == 0;
}

// The state changes at once and the FIN queues behind the data. INET would wait for a segment to arrive.
void TunnelTcpConnection::process_CLOSE(tcp::TcpEventCode& event, TcpCommand *command, cMessage *message)
{
    if (!sender) {
        if (fsm.getState() != tcp::TCP_S_SYN_RCVD) {
            TcpLifecycle::process_CLOSE(event, command, message);
            return;
        }
        startTransfer();
    }
    delete command;
    delete message;
    if (std::exchange(state->send_fin, true))
        return;
    state->snd_fin_seq = sendQueue->getBufferEndSeq();
    sender->close();
    transmit();
}

// The network's side

bool TunnelTcpConnection::processTCPSegment(Packet *segment, const Ptr<const tcp::TcpHeader>& header, L3Address source,
                                            L3Address destination)
{
    Enter_Method_Silent();
    const int64_t payloadBytes = payloadBytesOf(*segment, *header);
    // INET answers a plain ACK in TIME_WAIT, so two ends that closed together could answer each other for ever.
    if (fsm.getState() == tcp::TCP_S_TIME_WAIT && payloadBytes == 0 && !header->getFinBit() && !header->getRstBit()) {
        take(segment);
        delete segment;
        return true;
    }
    const protocol::Ecn ecn = state->ect ? arrivedEcn(*segment) : protocol::Ecn::NotEct;
    const int64_t insertedBefore = received().segmentsInserted();
    if (!TcpLifecycle::processTCPSegment(segment, header, source, destination))
        return false;
    if (isOpening())
        return true;
    if (!sender)
        startTransfer();

    const bool stored = received().segmentsInserted() > insertedBefore;
    if (state->ect && stored)
        markEcho.onData(ecn, header->getCwrBit(), *ackPolicy);
    noteArrival(*header, payloadBytes, stored);
    transmit();
    if (user != nullptr)
        user->onTcpProgress();
    else if (payloadBytes > 0)
        finishReading();
    return true;
}

// INET words a line of the log for each segment, even if there is no log.
tcp::TcpEventCode TunnelTcpConnection::process_RCV_SEGMENT(Packet *segment, const Ptr<const tcp::TcpHeader>& header,
                                                           L3Address source, L3Address destination)
{
    if (fsm.getState() != tcp::TCP_S_ESTABLISHED || !Handovers::areInUse())
        return TcpLifecycle::process_RCV_SEGMENT(segment, header, source, destination);
    emit(rcvSeqSignal, header->getSequenceNo());
    emit(rcvAckSignal, header->getAckNo());
    emit(tcpRcvPayloadBytesSignal, static_cast<int>(payloadBytesOf(*segment, *header)));
    const std::unique_ptr<Packet> owned(segment);
    return processSegment1stThru8th(segment, header);
}

void TunnelTcpConnection::noteArrival(const tcp::TcpHeader& header, int64_t payloadBytes, bool stored)
{
    const protocol::Time now = protocolTime();
    const int64_t start = received().offsetOf(header.getSequenceNo());
    const bool hasData = payloadBytes > 0 && (stored || start + payloadBytes <= sackReporter.expected());
    if (hasData) {
        const protocol::Arrival arrival = sackReporter.onSegment({start, start + payloadBytes});
        const bool widensWindow = arrival != protocol::Arrival::Duplicate &&
                                  receiveWindow().onData(payloadBytes, sackReporter.bytesBeyondHole());
        const bool narrowsWindow = user != nullptr && !user->isReading() && receiveWindow().hasNarrowed();
        ackPolicy->onData(now, {payloadBytes, arrival, header.getPshBit(), widensWindow, narrowsWindow},
                          sender->roundTrip());
    }
    if (header.getSynBit() || header.getFinBit() || (payloadBytes > 0 && !hasData))
        ackPolicy->requestAck(now);
}

void TunnelTcpConnection::readHeaderOptions(const Ptr<const tcp::TcpHeader>& header)
{
    // Later options go to processAckInEstabEtc(), not to INET's scoreboard, which is quadratic in the window.
    if (fsm.getState() == tcp::TCP_S_LISTEN || fsm.getState() == tcp::TCP_S_SYN_SENT)
        TcpLifecycle::readHeaderOptions(header);
    if (!sender)
        noteHandshakeTimestamp(*header);
}

bool TunnelTcpConnection::processAckInEstabEtc(Packet *segment, const Ptr<const tcp::TcpHeader>& header)
{
    const bool endsHandshake = !sender;
    if (endsHandshake)
        startTransfer();
    const protocol::Time now = protocolTime();
    const std::optional<protocol::Ack> ack =
        headers().read(*header, payloadBytesOf(*segment, *header), sender->stream().sent());
    if (!ack) {
        sendAck();
        return false;
    }
    if (keepAlive)
        keepAlive->onHeard(now);
    if (ack->echoedTimestamp && !endsHandshake)
        receiveWindow().onEcho(now, *ack->echoedTimestamp, ackPolicy->isFullSize(payloadBytesOf(*segment, *header)));
    sender->onAck(now, *ack);

    state->snd_wnd = ack->window;
    state->snd_una = headers().sequenceNumberOf(sender->stream().acknowledged());
    state->fin_ack_rcvd = state->send_fin && state->snd_una == state->snd_fin_seq + 1;
    sendQueue->discardUpTo(state->snd_una - (state->fin_ack_rcvd ? 1 : 0));
    emitSenderState(*this, *sender);
    return true;
}

void TunnelTcpConnection::onPathMtu(int mtu)
{
    Enter_Method_Silent();
    if (!sender)
        return;
    sender->followInterface(dataBytesWithin(interfaceMtu()));
    if (mtu < interfaceMtu())
        sender->reduceMss(dataBytesWithin(mtu));
    else // the interface's own, which may rise again
        sender->resendLongSegments();
    EV_INFO << "TCP to " << remoteAddr << ":" << remotePort << ": A router reports an MTU of " << mtu
            << " bytes, so a segment holds " << sender->segmentSize() << " bytes.\n";
    transmit();
}

// Without delay the segment's ACK comes first, and a recovery then starts with one segment less in flight.
void TunnelTcpConnection::onSegmentLeftHost()
{
    if (sender->waitsForInterface() && !refill->isScheduled()) {
        Enter_Method_Silent();
        scheduleAt(simTime(), refill);
    }
}

// Timer and output

bool TunnelTcpConnection::processTimer(cMessage *message)
{
    if (message == refill) {
        transmit();
        return true;
    }
    if (message != timer)
        return TcpLifecycle::processTimer(message);
    const protocol::Time now = protocolTime();
    ackPolicy->onDeadline(now, sender->roundTrip());
    sender->onDeadline(now);
    if (sender->hasGivenUp() || !checkOnSilentPeer()) {
        signalConnectionTimeout();
        return performStateTransition(tcp::TCP_E_ABORT);
    }
    transmit();
    return true;
}

void TunnelTcpConnection::startKeepAlive()
{
    Enter_Method_Silent();
    keepAlive.emplace(protocolTime(), host().settings());
    scheduleTimer();
}

bool TunnelTcpConnection::checkOnSilentPeer()
{
    using Action = protocol::KeepAlive::Action;
    if (fsm.getState() == tcp::TCP_S_TIME_WAIT)
        keepAlive.reset();
    const protocol::SendBuffer& stream = sender->stream();
    const bool isSending = stream.unsent() > 0 || stream.acknowledged() < stream.sent();
    const Action action = keepAlive ? keepAlive->onDeadline(protocolTime(), isSending) : Action::Wait;
    if (action == Action::Wait)
        return true;
    EV_INFO << "TCP to " << remoteAddr << ":" << remotePort << ": "
            << (action == Action::Probe ? "The peer has been silent, so a keep-alive probe is sent.\n"
                                        : "The connection gives up, because no keep-alive probe was answered.\n");
    if (action == Action::Probe)
        emitEmptySegment(stream.acknowledged() - 1); // an old sequence number draws an ACK
    else
        sendRst(state->snd_nxt);
    return action == Action::Probe;
}

void TunnelTcpConnection::onDecision(Decision decision)
{
    EV_INFO << "TCP to " << remoteAddr << ":" << remotePort << ": " << describeDecision(decision, *sender) << "\n";
    if (decision == Decision::Marked && user != nullptr)
        user->onTcpMarkAnswered();
    if (decision == Decision::Timeout) {
        emit(NUM_RTOS_SIGNAL, sender->timeouts());
        emitSenderState(*this, *sender);
        if (user != nullptr)
            user->onTcpTimeout();
    }
}

void TunnelTcpConnection::sendAck()
{
    if (ackPolicy)
        ackPolicy->requestAck(protocolTime());
    else
        TcpLifecycle::sendAck();
}

void TunnelTcpConnection::transmit()
{
    const protocol::Time now = protocolTime();
    // As Linux, it notices a tunnel's lower MTU without a report, and so repairs what that has cost as any other loss.
    sender->followInterface(dataBytesWithin(interfaceMtu()));
    const auto outlet = [&] {
        return protocol::TcpSender::Outlet{headers().sackBytes(sackReporter, sender->segmentSize() - 1),
                                           static_cast<int>(queuedSegments.held())};
    };
    while (const std::optional<Segment> segment = sender->poll(now, outlet())) {
        state->snd_nxt = state->snd_max = headers().sequenceNumberOf(sender->stream().sent());
        emitSegment(*segment);
        retransmissions += segment->retransmission ? 1 : 0;
        if (segment->retransmission && user != nullptr)
            user->onTcpRetransmission();
    }
    if (ackPolicy->isDue(now))
        emitEmptySegment(sender->stream().sent());
    scheduleTimer();
}

void TunnelTcpConnection::emitEmptySegment(int64_t offset)
{
    emitSegment({Segment::Kind::Data, {offset, offset}});
}

void TunnelTcpConnection::emitSegment(const Segment& planned)
{
    const bool fin = planned.kind == Segment::Kind::Fin;
    const int64_t payloadBytes = fin ? 0 : planned.range.length();
    const auto header = headers().write(planned.range.start, fin, sackReporter, sender->segmentSize() - payloadBytes);
    header->setPshBit(planned.pushes);
    header->setWindow(updateRcvWnd());
    header->setEceBit(markEcho.isEchoing());
    header->setCwrBit(state->ect && planned.announcesReduction);
    Packet *segment = payloadBytes > 0 ? sendQueue->createSegmentWithBytes(header->getSequenceNo(), payloadBytes)
                                       : new Packet(fin ? "FIN" : "TcpAck");
    if (countsQueuedSegments && payloadBytes > 0)
        queuedSegments.charge(*segment, 1);
    ackPolicy->onSent(protocolTime(), payloadBytes > 0);
    // RFC 3168, sections 6.1.4 to 6.1.6: only new data may be marked.
    handToIp(segment, header, state->ect && payloadBytes > 0 && !planned.retransmission);
}

void TunnelTcpConnection::handToIp(Packet *segment, const Ptr<tcp::TcpHeader>& header, bool isEct)
{
    const bool isPlain = ttl == -1 && dscp == -1 && tos == -1;
    if (!isPlain || getEnvir()->isLoggingEnabled() || mayHaveListeners(sndNxtSignal) ||
        mayHaveListeners(sndAckSignal)) {
        if (dontFragment)
            segment->addTag<FragmentationReq>()->setDontFragment(true);
        state->sndAck = !isEct; // INET sends all else with ECT
        sendToIP(segment, header);
        return;
    }
    header->setSrcPort(localPort);
    header->setDestPort(remotePort);
    header->setChecksumMode(tcpMain->checksumMode);
    prependChunk(*segment, header);
    host().sendInSeries(segment, seriesToIp(isEct));
}

// Each of IP's look-ups goes through all of a packet's tags, so a segment gets only those that say something.
const PacketSeries& TunnelTcpConnection::seriesToIp(bool isEct)
{
    std::optional<PacketSeries>& series = isEct ? ectSegments : otherSegments;
    if (series)
        return *series;
    Packet model;
    model.addTag<PacketProtocolTag>()->setProtocol(&Protocol::tcp);
    model.addTag<DispatchProtocolReq>()->setProtocol(remoteAddr.getAddressType()->getNetworkProtocol());
    const auto addresses = model.addTag<L3AddressReq>();
    addresses->setSrcAddress(localAddr);
    addresses->setDestAddress(remoteAddr);
    if (dontFragment)
        model.addTag<FragmentationReq>()->setDontFragment(true);
    if (isEct)
        requestEcn(model, protocol::Ecn::Ect0);
    return series.emplace(tcpMain->gate("ipOut"), model);
}

// INET makes the state and the queue only when the connection opens.
ReceiveWindow& TunnelTcpConnection::receiveWindow()
{
    return offeredWindow ? *offeredWindow
                         : offeredWindow.emplace(*state, *receiveQueue, host().settings().initialReceiveBuffer);
}

uint16_t TunnelTcpConnection::updateRcvWnd()
{
    const uint16_t window = receiveWindow().advertise();
    emit(rcvWndSignal, state->rcv_wnd);
    return window;
}

// Nearly every ACK moves a deadline later. The timer stays where it is then, and finds nothing due when it fires.
void TunnelTcpConnection::scheduleTimer()
{
    const std::optional<protocol::Time> probeAt = keepAlive ? std::optional(keepAlive->deadline()) : std::nullopt;
    for (const std::optional<protocol::Time>& deadline : {sender->deadline(), ackPolicy->deadline(), probeAt}) {
        if (!deadline)
            continue;
        const simtime_t at = std::max(toSimTime(*deadline), simTime());
        if (!timer->isScheduled() || at < timer->getArrivalTime())
            rescheduleAt(at, timer);
    }
}

} // namespace tunnelsim
