#include "tunnelsim/carrier/tcp/rules/RetryLimit.h"

#include "tunnelsim/carrier/tcp/rules/TimerWheel.h"

#include <algorithm>

namespace tunnelsim::protocol {

namespace {
// Linux reckons with this timeout whatever the connection's own is, so a long path gets fewer retransmissions.
constexpr Duration RECKONED_RTO = std::chrono::milliseconds(200);

/// How long a connection with that timeout would wait for a segment and for each of its retransmissions.
Duration timeOfRetransmissions(int retransmissions, Duration maxRto)
{
    int64_t waits = int64_t{retransmissions} + 1;
    Duration total{};
    for (Duration wait = RECKONED_RTO; waits > 0 && wait < maxRto; waits--, wait *= 2)
        total += wait;
    return waits > (Duration::max() - total) / maxRto ? Duration::max() : total + waits * maxRto;
}
} // namespace

RetryLimit::RetryLimit(const TcpSettings& settings)
    : rule(settings.retryRule), maxRetransmissions(settings.maxRetransmissions),
      patience(timeOfRetransmissions(maxRetransmissions, settings.maxRto))
{
}

bool RetryLimit::givesUpAtTimeout(Time now, int earlierTimeouts)
{
    if (rule == RetryRule::Count)
        return earlierTimeouts >= maxRetransmissions;
    const Time since = startedAt.value_or(now);
    startedAt = since;
    return earlierTimeouts > 0 && now - since >= patience;
}

// Linux counts these, and counts the first as a retransmission.
bool RetryLimit::givesUpAtWindowProbe(int unansweredProbes) const
{
    return rule == RetryRule::Count ? unansweredProbes > maxRetransmissions : unansweredProbes >= maxRetransmissions;
}

Time HandshakeRetries::deadlineFrom(Time now) const
{
    const int doublings = segment == Segment::Syn ? std::max(timeouts - LINEAR_TIMEOUTS, 0) : timeouts;
    const Duration wait = std::min(settings.initialRto * (1 << doublings), settings.maxRto);
    return timerExpiry(now, now + wait, settings.timerTick);
}

} // namespace tunnelsim::protocol
