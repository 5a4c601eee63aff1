#include "tunnelsim/carrier/dccp/rules/Ccid2.h"

#include "tunnelsim/carrier/tcp/rules/TimerWheel.h"

namespace tunnelsim::protocol::dccp {

namespace {
/// A packet is lost once so many later ones have arrived.
constexpr int LATER_ARRIVALS = 3;
/// A sequence window is to hold so many round trips' packets (RFC 4340, section 7.5.2).
constexpr int64_t ROUNDS_IN_WINDOW = 5;
constexpr int64_t LEAST_SEQUENCE_WINDOW = 32;
constexpr int64_t MOST_ACK_RATIO = 65535;

/// RFC 3390's, in packets.
int64_t initialWindowFor(int64_t packetBytes)
{
    return packetBytes > 2190 ? 2 : packetBytes > 1095 ? 3 : 4;
}
} // namespace

Ccid2::Ccid2(Time now, const Settings& settings, Features& features)
    : features(features), estimator(settings.timeoutMargin), initialWindow(initialWindowFor(settings.packetBytes)),
      cwnd(initialWindow), reducedAt(now / TICK), lastSentAt(reducedAt), validatedAt(reducedAt)
{
}

// A window that is idle or partly used decays (RFC 2861).
void Ccid2::onDataSent(Time now, int64_t number)
{
    const int64_t tick = now / TICK;
    const int64_t timeout = estimator.ticks();
    if (const int64_t idleTimeouts = (tick - lastSentAt) / timeout; pipe == 0 && idleTimeouts > 0)
        shrinkUnusedWindow(now, std::max(cwnd >> std::min<int64_t>(idleTimeouts, 62), initialWindow));
    lastSentAt = tick;
    history.push_back({number, tick});
    usedSinceValidation = std::max(usedSinceValidation, ++pipe);
    if (!maySend())
        shrinkUnusedWindow(now, cwnd);
    else if (tick - validatedAt >= timeout)
        shrinkUnusedWindow(now, (cwnd + std::max(usedSinceValidation, initialWindow)) / 2);
    restartTimer(now);
}

void Ccid2::shrinkUnusedWindow(Time now, int64_t to)
{
    validatedAt = now / TICK;
    usedSinceValidation = 0;
    if (to >= cwnd)
        return;
    ssthresh = std::max(ssthresh, cwnd / 2 + cwnd / 4);
    cwnd = to;
    keepAckRatioWithinWindow();
}

std::deque<Ccid2::Sent>::iterator Ccid2::firstFrom(int64_t number)
{
    return std::partition_point(history.begin(), history.end(), [&](const Sent& sent) { return sent.number < number; });
}

void Ccid2::onAck(Time now, const Header& ack, int64_t greatestSent)
{
    if (history.empty())
        return;
    greatestAcknowledged = std::max(greatestAcknowledged, ack.acknowledged);
    int64_t allowance = (features.own(AckRatio) + 1) / 2;
    for (const Range& run : receivedIn(ack.ackVector, ack.acknowledged))
        for (auto sent = std::make_reverse_iterator(firstFrom(run.end));
             sent != history.rend() && sent->number >= run.start; ++sent)
            if (!std::exchange(sent->hasArrived, true)) {
                pipe--;
                deliveredCount++;
                grow(allowance);
                adaptFeatures();
                estimator.onSample(now / TICK - sent->tick, greatestAcknowledged, greatestSent);
            }
    findLosses(now);
    while (!history.empty() && history.front().hasArrived)
        history.pop_front();
    if (pipe > 0)
        restartTimer(now);
    else
        timeoutAt = Time::max();
}

void Ccid2::grow(int64_t& allowance)
{
    // More packets or acknowledgements in flight would fall outside a sequence window.
    if (cwnd >= features.own(SequenceWindow) || cwnd / features.own(AckRatio) >= features.peers(SequenceWindow))
        return;
    const bool isSlowStart = cwnd < ssthresh;
    if ((isSlowStart && allowance == 0) || ++growthCredit < (isSlowStart ? 2 : cwnd))
        return;
    growthCredit = 0;
    allowance -= isSlowStart ? 1 : 0;
    cwnd++;
}

// Linux doubles or halves each, so that both directions use between a tenth and a fifth of their sequence window.
void Ccid2::adaptFeatures()
{
    const int64_t ratio = features.own(AckRatio);
    if (const int64_t acks = ROUNDS_IN_WINDOW * (cwnd / ratio); acks >= features.peers(SequenceWindow))
        askForAckRatio(2 * ratio);
    else if (acks < features.peers(SequenceWindow) / 2)
        askForAckRatio(ratio / 2);

    const int64_t span = features.own(SequenceWindow);
    if (ROUNDS_IN_WINDOW * cwnd >= span)
        features.change(SequenceWindow, 2 * span);
    else if (ROUNDS_IN_WINDOW * cwnd < span / 2)
        features.change(SequenceWindow, std::max(span / 2, LEAST_SEQUENCE_WINDOW));
}

void Ccid2::askForAckRatio(int64_t ratio)
{
    features.change(AckRatio, std::clamp<int64_t>(ratio, 1, std::min((cwnd + 1) / 2, MOST_ACK_RATIO)));
}

// The receiver would wait for more packets than the window lets out.
void Ccid2::keepAckRatioWithinWindow()
{
    if (features.wanted(AckRatio) > cwnd)
        askForAckRatio(cwnd / 2);
}

void Ccid2::findLosses(Time now)
{
    auto sent = std::make_reverse_iterator(firstFrom(greatestAcknowledged + 1));
    for (int later = 0; later < LATER_ARRIVALS && sent != history.rend(); ++sent)
        later += sent->hasArrived ? 1 : 0;
    const auto firstOpen = sent.base();
    for (; sent != history.rend(); ++sent) {
        if (sent->hasArrived)
            continue;
        pipe--;
        lostCount++;
        // Losses from before the last reduction belong to it. Linux tells them apart by its clock's ticks.
        if (sent->tick < reducedAt)
            continue;
        reducedAt = now / TICK;
        cwnd = std::max<int64_t>(cwnd / 2, 1);
        ssthresh = std::max<int64_t>(cwnd, 2);
        keepAckRatioWithinWindow();
    }
    history.erase(history.begin(), firstOpen);
}

void Ccid2::onTimeout(Time now)
{
    timeoutCount += pipe > 0 ? 1 : 0;
    estimator.backOff();
    ssthresh = std::max<int64_t>(cwnd / 2, 2);
    cwnd = 1;
    pipe = growthCredit = 0;
    history.clear();
    askForAckRatio(1);
    // Linux's timer goes on even if nothing is sent. At its longest, that changes nothing more.
    timeoutAt = Time::max();
    if (estimator.ticks() * TICK < LONGEST_TIMEOUT)
        restartTimer(now);
}

void Ccid2::restartTimer(Time now)
{
    timeoutAt = timerExpiry(now, now + estimator.ticks() * TICK, TICK);
}

} // namespace tunnelsim::protocol::dccp
