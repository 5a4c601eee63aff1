#include "tunnelsim/security/quic/rules/QuicGoReno.h"

#include <algorithm>

namespace tunnelsim::protocol::quic {

using namespace std::chrono_literals;

void QuicGoReno::onAck(const SenderState& sender, const AckReport& ack)
{
    constexpr int64_t MOST_PACKETS = 10000;
    if (ack.rtt && isInSlowStart())
        watchDelay(sender, *ack.rtt);
    if (roundEnd && sender.acknowledgedUpTo > *roundEnd)
        roundEnd.reset();
    for (int packet = 0; packet < ack.deliveredPackets && !isRecovering; packet++) {
        if (!isLimiting(ack.inFlightBytesBefore) || bytes >= MOST_PACKETS * packetBytes)
            return;
        if (isInSlowStart() || ++growthCredit >= bytes / packetBytes) {
            bytes += packetBytes;
            growthCredit = 0;
        }
    }
}

void QuicGoReno::onCongestion(const SenderState& /*sender*/, CongestionSign /*sign*/)
{
    threshold = bytes = std::max(bytes * 7 / 10, 2 * packetBytes);
    growthCredit = 0;
    isRecovering = true;
}

bool QuicGoReno::isLimiting(int64_t inFlightBytes) const
{
    return bytes - inFlightBytes <= 3 * packetBytes || (isInSlowStart() && inFlightBytes > bytes / 2);
}

// Only the first eight samples of a round count.
void QuicGoReno::watchDelay(const SenderState& sender, Duration rtt)
{
    constexpr int SAMPLES = 8;
    constexpr int64_t SMALLEST_WINDOW = 16;
    if (!roundEnd) {
        roundEnd = sender.sentUpTo;
        samples = 0;
        leastOfRound = rtt;
    }
    leastOfRound = std::min(leastOfRound, rtt);
    if (++samples == SAMPLES && leastOfRound > sender.minRtt + std::clamp<Duration>(sender.minRtt / 8, 4ms, 16ms))
        delayHasRisen = true;
    if (delayHasRisen && bytes >= SMALLEST_WINDOW * packetBytes)
        threshold = bytes;
}

} // namespace tunnelsim::protocol::quic
