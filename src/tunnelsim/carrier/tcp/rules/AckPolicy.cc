#include "tunnelsim/carrier/tcp/rules/AckPolicy.h"

#include "tunnelsim/carrier/tcp/rules/LossDetector.h"
#include "tunnelsim/carrier/tcp/rules/TimerWheel.h"

#include <algorithm>
#include <utility>

namespace tunnelsim::protocol {

namespace {
constexpr int64_t DEFAULT_MSS = 536;

// Linux's defaults.
constexpr int QUICK_ACKS = 16;
constexpr int MAX_WITHHELD_ACKS = 44;
constexpr Duration MAX_WITHHOLDING = std::chrono::milliseconds(1);
constexpr Duration WITHHOLDING_SLACK = std::chrono::microseconds(100);
constexpr Duration MAX_ADAPTIVE_DELAY = std::chrono::milliseconds(200);
} // namespace

AckPolicy::AckPolicy(const TcpSettings& settings, int64_t receiveBuffer)
    : adaptive(settings.adaptiveAcks), timerTick(settings.timerTick), minDelay(settings.ackDelay),
      delay(settings.ackDelay), fullSize(std::min(DEFAULT_MSS, receiveBuffer / 2))
{
}

void AckPolicy::onData(Time now, const Segment& segment, const RtoEstimator& rtt)
{
    const Arrival arrival = segment.arrival;
    learnSize(segment);
    if (adaptive) {
        if (arrival == Arrival::Duplicate) {
            // The peer timed out, perhaps on a delayed ACK.
            quickAcks = QUICK_ACKS;
            dialogue = false;
            delay = minDelay;
        }
        else if (arrival != Arrival::OutOfOrder)
            adaptDelay(now, rtt);
        quickAcks |= segment.widensWindow ? 1 : 0;
    }
    if (arrival == Arrival::InOrder)
        unacknowledgedBytes += segment.bytes;
    const Duration wait = delayAround(arrival, rtt);
    const bool isNearlyDue = adaptive && waitsForReply && dueAt && *dueAt <= now + wait / 4 + timerTick;
    const bool waitsForRead = adaptive && segment.narrowsWindow;
    const bool quick = (quickAcks > 0 && !dialogue) || (unacknowledgedBytes > fullSize && !waitsForRead) || isNearlyDue;
    waitsForReply = !quick && arrival == Arrival::InOrder;
    if (quick)
        dueAt = now;
    else
        dueNoLaterThan(waitsForReply ? timerExpiry(now, now + wait, timerTick) : now + wait);
}

void AckPolicy::learnSize(const Segment& segment)
{
    const int64_t sizeBefore = std::exchange(lastShortSize, 0);
    if (segment.bytes >= fullSize) {
        fullSize = segment.bytes;
        pushes = std::max(pushes, segment.pushes ? 1 : 0);
        return;
    }
    // Two in a row of the same size show that the peer's segments have become smaller.
    lastShortSize = adaptive && segment.bytes >= DEFAULT_MSS ? segment.bytes : 0;
    if (lastShortSize > 0 && lastShortSize == sizeBefore)
        fullSize = segment.bytes;
    else
        pushes++;
}

void AckPolicy::adaptDelay(Time now, const RtoEstimator& rtt)
{
    if (!lastDataAt || now - *lastDataAt > rtt.timeout())
        quickAcks = QUICK_ACKS;
    else if (const Duration gap = now - *lastDataAt; gap < delay)
        delay = std::min(delay / 2 + std::max(gap, minDelay / 2), rtt.timeout());
    lastDataAt = now;
}

Duration AckPolicy::delayAround(Arrival arrival, const RtoEstimator& rtt)
{
    if (arrival != Arrival::OutOfOrder)
        arrivalsBehindHole = 0;
    if (arrival == Arrival::InOrder)
        return std::max(minDelay, std::min({delay, rtt.smoothed(), MAX_ADAPTIVE_DELAY}));
    // The first few ACKs behind a hole start the sender's recovery. One SACK can speak for the rest of a burst.
    if (adaptive && arrival == Arrival::OutOfOrder && ++arrivalsBehindHole > DUP_THRESHOLD &&
        ++withheldAcks <= MAX_WITHHELD_ACKS)
        return std::min(rtt.smoothed() / 20, MAX_WITHHOLDING) + WITHHOLDING_SLACK;
    return {};
}

void AckPolicy::hurry(int segments)
{
    if (!adaptive)
        return;
    quickAcks = std::max(quickAcks, segments);
    dialogue = false;
    delay = minDelay;
}

void AckPolicy::onRead(Time now)
{
    if (unacknowledgedBytes > fullSize)
        dueAt = now;
}

void AckPolicy::onDrained(Time now)
{
    if (adaptive && waitsForReply && pushes > (dialogue ? 1 : 0))
        dueAt = now;
}

void AckPolicy::onDeadline(Time now, const RtoEstimator& rtt)
{
    if (!adaptive || !waitsForReply || !isDue(now))
        return;
    // No reply came to carry the ACK.
    delay = dialogue ? minDelay : std::min(2 * delay, rtt.timeout());
    dialogue = false;
}

void AckPolicy::onSent(Time now, bool carriesData)
{
    if (dueAt && quickAcks > 0 && --quickAcks == 0)
        delay = minDelay;
    if (carriesData && lastDataAt && now - *lastDataAt < delay)
        dialogue = true;
    dueAt.reset();
    waitsForReply = false;
    unacknowledgedBytes = 0;
    pushes = withheldAcks = 0;
}

void AckPolicy::dueNoLaterThan(Time at)
{
    dueAt = dueAt ? std::min(*dueAt, at) : at;
}

} // namespace tunnelsim::protocol
