#include "tunnelsim/carrier/tcp/SenderReport.h"

#include "tunnelsim/common/Clock.h"

namespace tunnelsim {

namespace {
const simsignal_t CWND_SIGNAL = cComponent::registerSignal("cwnd");
const simsignal_t SSTHRESH_SIGNAL = cComponent::registerSignal("ssthresh");
const simsignal_t SRTT_SIGNAL = cComponent::registerSignal("srtt");
const simsignal_t RTO_SIGNAL = cComponent::registerSignal("rto");
const simsignal_t UNACKED_SIGNAL = cComponent::registerSignal("unacked");

std::string describeWindow(const protocol::TcpSender& sender)
{
    const int window = sender.windowSegments();
    std::string text = "The window is " + std::to_string(window) + (window == 1 ? " segment" : " segments");
    if (const std::optional<int64_t> threshold = sender.congestion().slowStartThreshold())
        text += ", and the slow start threshold " + std::to_string(*threshold / sender.segmentSize());
    return text + ".";
}
} // namespace

void emitSenderState(cComponent& connection, const protocol::TcpSender& sender)
{
    const auto signals = {CWND_SIGNAL, SSTHRESH_SIGNAL, SRTT_SIGNAL, RTO_SIGNAL, UNACKED_SIGNAL};
    if (std::none_of(signals.begin(), signals.end(), [&](simsignal_t id) { return connection.mayHaveListeners(id); }))
        return;
    const int64_t threshold = sender.congestion().slowStartThreshold().value_or(UINT32_MAX);
    connection.emit(CWND_SIGNAL, sender.windowSegments() * sender.segmentSize());
    connection.emit(SSTHRESH_SIGNAL, std::min<int64_t>(threshold, UINT32_MAX));
    connection.emit(SRTT_SIGNAL, toSimTime(sender.roundTrip().smoothed()));
    connection.emit(RTO_SIGNAL, toSimTime(sender.roundTrip().timeout()));
    connection.emit(UNACKED_SIGNAL, sender.stream().sent() - sender.stream().acknowledged());
}

SenderState stateOf(const protocol::TcpSender& sender, int64_t retransmissions)
{
    SenderState::Recovery recovery;
    recovery.windowBytes = sender.windowSegments() * sender.segmentSize();
    recovery.inFlightBytes = sender.segmentsInFlight() * sender.segmentSize();
    recovery.roundTrip = toSimTime(sender.roundTrip().smoothed());
    recovery.progress = sender.stream().acknowledged();
    recovery.timeouts = sender.timeouts();
    recovery.retransmissions = retransmissions;
    return {sender.limit(), sender.stream().unsent(), recovery};
}

std::string describeDecision(protocol::TcpSender::Decision decision, const protocol::TcpSender& sender)
{
    using Decision = protocol::TcpSender::Decision;
    const std::string byte = "byte " + std::to_string(sender.stream().acknowledged());
    switch (decision) {
    case Decision::FastRecovery: return "A loss starts fast recovery at " + byte + ". " + describeWindow(sender);
    case Decision::Marked: return "The peer echoes an ECN mark at " + byte + ". " + describeWindow(sender);
    case Decision::Timeout:
        return opp_stringf("The retransmission timer expired at %s, and the next wait is %.3f s. ", byte.c_str(),
                           toSimTime(sender.roundTrip().timeout()).dbl()) +
               describeWindow(sender);
    case Decision::Recovered: return "The recovery is complete at " + byte + ". " + describeWindow(sender);
    case Decision::Undone: return "Nothing had been lost, so the recovery is undone. " + describeWindow(sender);
    case Decision::LossProbe: return "The ACK for " + byte + " is overdue, so a loss probe is sent.";
    case Decision::RepairedByProbe: return "The loss probe repaired a loss. " + describeWindow(sender);
    case Decision::WindowProbe: return "The peer's window has no room for the next segment, so it is probed.";
    case Decision::GaveUp: return "The connection gives up at " + byte + ", because the peer does not answer.";
    }
    return "";
}

} // namespace tunnelsim
