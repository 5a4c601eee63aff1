// When TcpSender's timer runs, and what it does then.

#include "tunnelsim/carrier/tcp/rules/TcpSender.h"
#include "tunnelsim/carrier/tcp/rules/TimerWheel.h"

#include <algorithm>

namespace tunnelsim::protocol {

std::optional<Time> TcpSender::deadline() const
{
    // Linux paces by a precise timer, and not by the ticks of its timer wheel.
    if (paced && (timer == Timer::None || pacer.nextDeparture() < timerDeadline))
        return pacer.nextDeparture();
    return timer == Timer::None ? std::nullopt : std::optional<Time>(timerDeadline);
}

void TcpSender::onDeadline(Time now)
{
    if (timer == Timer::None || now < timerDeadline)
        return;
    switch (timer) {
    case Timer::Retransmission: onRetransmissionTimeout(now); break;
    case Timer::LossProbe:
        dueProbe = lossProbeEnd ? Probe::None : Probe::TailLoss;
        armRetransmission(now);
        break;
    case Timer::Reordering:
        detectLoss(now);
        if (now >= timerDeadline)
            armRetransmission(now);
        break;
    case Timer::Persist:
        timer = Timer::None;
        gaveUp = retryLimit.givesUpAtWindowProbe(unansweredWindowProbes++);
        windowProbes++;
        dueProbe = Probe::Window;
        tell(gaveUp ? Decision::GaveUp : Decision::WindowProbe);
        break;
    case Timer::None: break;
    }
}

void TcpSender::onRetransmissionTimeout(Time now)
{
    timer = Timer::None;
    if (retryLimit.givesUpAtTimeout(now, consecutiveTimeouts)) {
        gaveUp = true;
        tell(Decision::GaveUp);
        return;
    }
    timeoutCount++;
    const int inFlightBefore = scoreboard.inFlight();
    detector->onTimeout(now, scoreboard);
    reportLosses(now, inFlightBefore);
    const bool markAnswered = buffer.acknowledged() < marks.reductionEnd().value_or(0);
    const bool isNewCongestion = recovery.onTimeout(consecutiveTimeouts++ > 0, buffer.sent()) && !markAnswered;
    if (isNewCongestion || markAnswered)
        marks.onRecoveryStarted();
    lossProbeEnd.reset();
    rtt.backOff();
    controller->onTimeout(stateAt(now), isNewCongestion);
    pacer.release();
    armRetransmission(now);
    tell(Decision::Timeout);
}

void TcpSender::arm(Timer kind, Time now, Time at)
{
    timer = kind;
    // No ACK is overdue while the pacer holds back what would draw it.
    const Duration pacing = kind == Timer::Reordering ? Duration{} : std::max(pacer.nextDeparture() - now, Duration{});
    const Duration tick = std::max(settings.timerTick, Duration(1));
    timerDeadline = timerExpiry(now, at + pacing / tick * tick, settings.timerTick);
}

void TcpSender::armRetransmission(Time now)
{
    if (scoreboard.empty())
        timer = Timer::None;
    else if (timer == Timer::LossProbe || timer == Timer::Reordering) // That wait was part of the timeout.
        arm(Timer::Retransmission, now, std::max(now + Duration(1), scoreboard.all().front().sentAt + rtt.timeout()));
    else
        arm(Timer::Retransmission, now, now + rtt.timeout());
}

// RFC 8985, section 7.2.
bool TcpSender::armLossProbe(Time now, Time notAfter)
{
    if (!settings.tailLossProbe || !sackEnabled || scoreboard.empty() || scoreboard.sacked() > 0 ||
        recovery.phase() != Phase::Open)
        return false;
    // The ACK of a single segment may be delayed.
    const Duration margin = scoreboard.outstanding() == 1 ? settings.minRto : TIMER_SLACK;
    const Time at = now + (rtt.hasSample() ? 2 * rtt.smoothed() + margin : settings.initialRto);
    arm(Timer::LossProbe, now, notAfter > now ? std::min(at, notAfter) : at);
    return true;
}

} // namespace tunnelsim::protocol
