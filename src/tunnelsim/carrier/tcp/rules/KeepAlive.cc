#include "tunnelsim/carrier/tcp/rules/KeepAlive.h"

#include "tunnelsim/carrier/tcp/rules/TimerWheel.h"

namespace tunnelsim::protocol {

KeepAlive::KeepAlive(Time now, const TcpSettings& settings) : settings(settings), heardAt(now)
{
    waitFor(now, settings.keepAliveTime);
}

void KeepAlive::onHeard(Time now)
{
    heardAt = now;
    unansweredProbes = 0;
}

KeepAlive::Action KeepAlive::onDeadline(Time now, bool isSending)
{
    if (now < dueAt)
        return Action::Wait;
    const Duration silence = isSending ? Duration{} : now - heardAt;
    if (silence < settings.keepAliveTime) {
        waitFor(now, settings.keepAliveTime - silence);
        return Action::Wait;
    }
    if (unansweredProbes >= settings.keepAliveProbes)
        return Action::GiveUp;
    unansweredProbes++;
    waitFor(now, settings.keepAliveInterval);
    return Action::Probe;
}

void KeepAlive::waitFor(Time now, Duration delay)
{
    dueAt = timerExpiry(now, now + delay, settings.timerTick);
}

} // namespace tunnelsim::protocol
