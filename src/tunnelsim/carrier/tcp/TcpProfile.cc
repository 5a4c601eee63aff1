#include "tunnelsim/carrier/tcp/TcpProfile.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/Parameters.h"

namespace tunnelsim {

protocol::TcpSettings readTcpProfile(const cComponent& tcp)
{
    using protocol::Backoff, protocol::LossDetection, protocol::Nagle, protocol::Reduction, protocol::RtoFormula;
    constexpr double LONGEST_RTO_S = 3600;
    protocol::TcpSettings profile;
    profile.initialRto = toDuration(doubleInRange(tcp.par("initialRto"), 0.001, LONGEST_RTO_S));
    profile.minRto = toDuration(doubleInRange(tcp.par("minRto"), 0.001, LONGEST_RTO_S));
    profile.maxRto = toDuration(doubleInRange(tcp.par("maxRto"), tcp.par("minRto"), LONGEST_RTO_S));
    profile.rtoFormula =
        choose<RtoFormula>(tcp.par("rtoFormula"), {{"rfc6298", RtoFormula::Rfc6298}, {"linux", RtoFormula::Linux}});
    profile.backoff = choose<Backoff>(tcp.par("backoff"), {{"rfc", Backoff::Rfc}, {"freebsd", Backoff::FreeBsd}});
    profile.maxRetransmissions = static_cast<int>(intInRange(tcp.par("maxRetransmissions"), 0));
    using protocol::RetryRule;
    profile.retryRule =
        choose<RetryRule>(tcp.par("retryRule"), {{"linux", RetryRule::Linux}, {"count", RetryRule::Count}});
    profile.timerTick = toDuration(doubleInRange(tcp.par("timerTick"), 0, 0.5));
    constexpr double LONGEST_SILENCE_S = 1e6;
    profile.keepAliveTime = toDuration(doubleInRange(tcp.par("keepAliveTime"), 0.001, LONGEST_SILENCE_S));
    profile.keepAliveInterval = toDuration(doubleInRange(tcp.par("keepAliveInterval"), 0.001, LONGEST_SILENCE_S));
    profile.keepAliveProbes = static_cast<int>(intInRange(tcp.par("keepAliveProbes"), 1));
    profile.lossDetection = choose<LossDetection>(
        tcp.par("lossDetection"), {{"rack", LossDetection::Rack}, {"dupthresh", LossDetection::DupThreshold}});
    profile.tailLossProbe = tcp.par("tailLossProbe");
    profile.undo = tcp.par("undo");
    profile.reduction = choose<Reduction>(
        tcp.par("rateReduction"), {{"proportional", Reduction::Proportional}, {"immediate", Reduction::Immediate}});
    profile.initialWindow = static_cast<int>(intInRange(tcp.par("initialWindow"), 1, 100000));
    profile.segmentationOffload = tcp.par("segmentationOffload");
    profile.requestsEcn = tcp.par("ecn");
    profile.nagle = choose<Nagle>(tcp.par("nagleRule"), {{"minshall", Nagle::Minshall}, {"rfc896", Nagle::Rfc896}});
    if (!tcp.par("nagleEnabled"))
        profile.nagle = Nagle::Off;
    profile.ackDelay = toDuration(doubleInRange(tcp.par("ackDelay"), 0, 0.5));
    if (!tcp.par("delayedAcksEnabled"))
        profile.ackDelay = {};
    profile.adaptiveAcks = tcp.par("adaptiveAcks");
    using protocol::BufferAccounting;
    profile.sendBufferAccounting =
        choose<BufferAccounting>(tcp.par("sendBufferAccounting"),
                                 {{"memory", BufferAccounting::Memory}, {"payload", BufferAccounting::Payload}});
    profile.maxSendBuffer = intInRange(tcp.par("maxSendBuffer"), 1, 1 << 30);
    profile.minSendBuffer = std::min(intInRange(tcp.par("minSendBuffer"), 1), profile.maxSendBuffer);
    profile.segmentHeadroom = intInRange(tcp.par("segmentHeadroom"), 0, 65536);
    profile.initialReceiveBuffer = intInRange(tcp.par("initialReceiveBuffer"), protocol::MIN_MSS);
    profile.receiveWindowRamp = tcp.par("receiveWindowRamp");
    return profile;
}

} // namespace tunnelsim
