#include "tunnelsim/carrier/tcp/rules/RtoEstimator.h"

#include "tunnelsim/congestion/DeliveryRate.h"

#include <algorithm>

namespace tunnelsim::protocol {

namespace {
// FreeBSD's net.inet.tcp.rexmit_min. It doubles this part and adds minRto afterwards (Seggelmann, equation 8.2).
constexpr Duration FREEBSD_MIN_VARIABLE_PART = std::chrono::milliseconds(30);
} // namespace

void RtoEstimator::onSample(Duration rtt, int64_t acknowledged, int64_t sent, std::optional<Duration> shortest)
{
    rtt = std::max(rtt, SHORTEST_RTT);
    backoffs = 0;
    if (!sampled) {
        sampled = true;
        srtt = minRtt = rtt;
        rttvar = rtt / 2;
        margin = roundMargin = std::max(4 * rttvar, settings.minRto);
        roundEnd = sent;
        return;
    }
    const Duration error = rtt - srtt;
    const Duration excess = std::chrono::abs(error) - rttvar;
    // A round trip that falls is no reason to wait longer, so Linux gives it an eighth of the weight.
    const bool damped = settings.rtoFormula == RtoFormula::Linux && error.count() < 0 && excess.count() > 0;
    rttvar += excess / (damped ? 32 : 4);
    srtt += error / 8;
    minRtt = std::min(minRtt, shortest.value_or(rtt));

    const bool roundEnded = acknowledged > roundEnd;
    if (roundEnded)
        roundEnd = sent;
    updateMargin(roundEnded);
}

void RtoEstimator::updateMargin(bool roundEnded)
{
    roundMargin = std::max(roundMargin, 4 * rttvar);
    margin = std::max(margin, roundMargin);
    if (roundEnded) {
        margin -= (margin - roundMargin) / 4;
        roundMargin = settings.minRto;
    }
}

Duration RtoEstimator::timeoutAfter(int doublings) const
{
    Duration fixed{};
    Duration doubled{};
    if (!sampled)
        doubled = std::max(settings.initialRto, settings.minRto);
    else if (settings.backoff == Backoff::FreeBsd) {
        fixed = settings.minRto;
        doubled = std::max(srtt + 4 * rttvar, FREEBSD_MIN_VARIABLE_PART);
    }
    else if (settings.rtoFormula == RtoFormula::Linux)
        doubled = srtt + margin;
    else
        doubled = std::max(srtt + 4 * rttvar, settings.minRto);
    if (const Duration tick = settings.timerTick; tick.count() > 0 && settings.backoff == Backoff::Rfc)
        doubled = (doubled + tick - Duration(1)) / tick * tick;
    for (int i = 0; i < doublings && doubled < settings.maxRto; i++)
        doubled *= 2;
    return std::min(fixed + doubled, settings.maxRto);
}

} // namespace tunnelsim::protocol
