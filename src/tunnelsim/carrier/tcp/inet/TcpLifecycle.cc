#include "tunnelsim/carrier/tcp/inet/TcpLifecycle.h"

#include "tunnelsim/carrier/tcp/inet/TcpOptions.h"
#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/SendAccount.h"

#include <inet/networklayer/common/NetworkInterface.h>

namespace tunnelsim {

void TcpLifecycle::initConnection(TcpOpenCommand *command)
{
    // Per socket, because debug builds of INET assert that the module's parameter says TcpReno when SACK is on.
    command->setTcpAlgorithmClass("tunnelsim::PassiveAlgorithm");
    TcpConnection::initConnection(command);
    controller = host().takeController(socketId);
}

tcp::TcpConnection *TcpLifecycle::cloneListeningConnection()
{
    const int newSocketId = static_cast<int>(getActiveSimulationOrEnvir()->getUniqueNumber());
    auto *clone = static_cast<TcpLifecycle *>(host().createConnection(newSocketId));
    clone->initClonedConnection(this);
    clone->controller = controller;
    return clone;
}

void TcpLifecycle::sendSyn()
{
    prepareSyn();
    // Only the first SYN asks for ECN, in case the path drops such SYNs (RFC 3168, section 6.1.1.1). The answer to it
    // may still come after the second.
    state->ecnWillingness = host().settings().requestsEcn && synsSent == 1;
    TcpConnection::sendSyn();
    state->ecnSynSent = host().settings().requestsEcn;
}

void TcpLifecycle::sendSynAck()
{
    prepareSyn();
    state->ecnWillingness = state->endPointIsWillingECN;
    state->sndAck = true; // or INET would send it with ECT
    TcpConnection::sendSynAck();
}

void TcpLifecycle::prepareSyn()
{
    synsSent++;
    synSentAt = simTime();
    // What any IPv6 path carries, for a destination that the routes do not know yet.
    constexpr int SAFE_MSS = 1220;
    interface = host().interfaceTowards(remoteAddr);
    if (interface != nullptr && interface->getMtu() < protocol::MIN_MSS + headerBytes())
        throw cRuntimeError("The mtu of %s is %dB: TCP needs at least %dB", interface->getInterfaceFullPath().c_str(),
                            interface->getMtu(), protocol::MIN_MSS + headerBytes());
    const int fits = interface != nullptr ? interface->getMtu() - headerBytes() : SAFE_MSS;
    state->snd_mss = std::min<uint32_t>(state->snd_mss, fits);
    interfaceHasQueue = interface != nullptr && keepsCharges(*interface);
    interfaceTakesBursts = interface == nullptr || takesBursts(*interface);
}

void TcpLifecycle::startSynRexmitTimer()
{
    // A forked connection's first SYN is handled in its listener's context.
    Enter_Method_Silent();
    if (host().settings().retryRule == protocol::RetryRule::Linux) {
        using Segment = protocol::HandshakeRetries::Segment;
        retries.emplace(host().settings(), state->active ? Segment::Syn : Segment::SynAck);
        rescheduleAt(toSimTime(retries->deadlineFrom(protocolTime())), synRexmitTimer);
        return;
    }
    state->syn_rexmit_count = 0;
    state->syn_rexmit_timeout = toSimTime(host().settings().initialRto);
    rescheduleAfter(state->syn_rexmit_timeout, synRexmitTimer);
}

bool TcpLifecycle::processTimer(cMessage *message)
{
    // INET's limit of 75 s would come before the last of Linux's SYNs has had its time.
    return (retries && message == connEstabTimer) || TcpConnection::processTimer(message);
}

void TcpLifecycle::process_TIMEOUT_SYN_REXMIT(tcp::TcpEventCode& event)
{
    if (!retries)
        TcpConnection::process_TIMEOUT_SYN_REXMIT(event);
    else if (retries->onTimeout())
        repeatSyn();
    else {
        EV_INFO << "TCP to " << remoteAddr << ":" << remotePort
                << ": The handshake gives up, because the peer does not answer.\n";
        process_TIMEOUT_CONN_ESTAB();
        event = tcp::TCP_E_TIMEOUT_CONN_ESTAB;
    }
}

// INET answers a repeated SYN with a plain ACK, which the client cannot use.
tcp::TcpEventCode TcpLifecycle::processSegment1stThru8th(Packet *segment, const Ptr<const tcp::TcpHeader>& header)
{
    const bool isRepeatedSyn = fsm.getState() == tcp::TCP_S_SYN_RCVD && header->getSynBit() && !header->getAckBit() &&
                               header->getSequenceNo() == state->irs;
    if (!retries || !isRepeatedSyn)
        return TcpConnection::processSegment1stThru8th(segment, header);
    repeatSyn();
    return tcp::TCP_E_IGNORE;
}

void TcpLifecycle::repeatSyn()
{
    state->syn_rexmit_count++; // Without it, INET leaves out the options.
    if (fsm.getState() == tcp::TCP_S_SYN_SENT)
        sendSyn();
    else
        sendSynAck();
    rescheduleAt(toSimTime(retries.value().deadlineFrom(protocolTime())), synRexmitTimer);
}

bool TcpLifecycle::performStateTransition(const tcp::TcpEventCode& event)
{
    // INET sends a half-open fork back to LISTEN under its peer's address, where the peer's next SYN stops the run.
    const bool forkFailed =
        fsm.getState() == tcp::TCP_S_SYN_RCVD && isToBeAccepted() &&
        (event == tcp::TCP_E_TIMEOUT_CONN_ESTAB || event == tcp::TCP_E_RCV_RST || event == tcp::TCP_E_RCV_UNEXP_SYN);
    return TcpConnection::performStateTransition(forkFailed ? tcp::TCP_E_ABORT : event);
}

int TcpLifecycle::dataBytesWithin(int mtu) const
{
    return std::max(mtu - headerBytes(), protocol::MIN_MSS) - (state->ts_enabled ? TcpOptions::TIMESTAMP_BYTES : 0);
}

int TcpLifecycle::interfaceMtu() const
{
    return interface != nullptr ? interface->getMtu() : std::numeric_limits<int>::max();
}

bool TcpLifecycle::isOpening() const
{
    const int phase = fsm.getState();
    return phase == tcp::TCP_S_INIT || phase == tcp::TCP_S_LISTEN || phase == tcp::TCP_S_SYN_SENT ||
           phase == tcp::TCP_S_SYN_RCVD;
}

void TcpLifecycle::noteHandshakeTimestamp(const tcp::TcpHeader& header)
{
    const TcpOptions options = TcpOptions::read(header);
    if (!options.timestamp)
        return;
    if (header.getSynBit()) // INET would echo 0 until the peer's first segment after the handshake.
        state->ts_recent = options.timestamp->value;
    if (header.getAckBit())
        echoedSynTime = protocol::TimestampTick(options.timestamp->echo);
}

std::unique_ptr<protocol::TcpSender> TcpLifecycle::makeSender() const
{
    protocol::TcpSender::Handshake result;
    result.mss =
        std::max<int64_t>(state->snd_mss, protocol::MIN_MSS) - (state->ts_enabled ? TcpOptions::TIMESTAMP_BYTES : 0);
    result.peerWindow = state->snd_wnd;
    result.sackEnabled = state->sack_enabled;
    if (synsSent == 1)
        result.rtt = toDuration(simTime() - synSentAt);
    else if (echoedSynTime && state->ts_enabled)
        result.rtt = protocolTime() - *echoedSynTime;
    result.takesBursts = interfaceTakesBursts;
    const auto withRandomNumbers = [this](protocol::ControllerSetup setup) {
        setup.randomBelow = [&tcp = host()](int bound) { return static_cast<int>(tcp.intrand(bound)); };
        return controller(setup);
    };
    return std::make_unique<protocol::TcpSender>(protocolTime(), host().settings(), result, withRandomNumbers);
}

} // namespace tunnelsim
