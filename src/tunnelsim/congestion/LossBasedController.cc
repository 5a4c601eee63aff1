#include "tunnelsim/congestion/LossBasedController.h"

#include <utility>

namespace tunnelsim::protocol {

LossBasedController::LossBasedController(const ControllerSetup& setup)
    : packetBytes(setup.packetBytes), initialWindow(packetsIn(setup.initialWindowBytes)), cwnd(initialWindow),
      reduction(setup.reduction), validatedAt(setup.now)
{
}

std::optional<int64_t> LossBasedController::slowStartThreshold() const
{
    return ssthresh == NO_THRESHOLD ? std::nullopt : std::optional(ssthresh * packetBytes);
}

// Growth

void LossBasedController::onAck(const SenderState& sender, const AckReport& ack)
{
    deliveredRemainder += ack.deliveredBytes;
    const int delivered = takeWholePackets(deliveredRemainder);
    if (isReducing && delivered > 0)
        cwnd = reduction.onDelivered(delivered, packetsIn(sender.inFlightBytes), ack.advanced && ack.lostBytes == 0);
    else if (!isReducing && ack.advanced) {
        // Unlike RFC 2861, Linux takes any progress as proof of the window, so an unused one decays only in silence.
        validatedAt = sender.now;
        if (isLimiting())
            grow(sender, delivered);
    }
}

void LossBasedController::grow(const SenderState& sender, int delivered)
{
    const int slowStart = std::clamp(ssthresh - cwnd, 0, delivered);
    cwnd += slowStart;
    if (delivered > slowStart)
        cwnd += growth(sender, cwnd, delivered - slowStart);
}

int LossBasedController::onePacketFor(int cost, int delivered)
{
    // What was saved at a higher cost buys one packet, and no burst.
    const bool hasSaved = growthCredit >= cost;
    growthCredit = (hasSaved ? 0 : growthCredit) + delivered;
    const int earned = growthCredit / cost;
    growthCredit %= cost;
    return earned + (hasSaved ? 1 : 0);
}

// Recovery

void LossBasedController::onCongestion(const SenderState& sender, CongestionSign sign)
{
    const bool followsMark = isReducing && reducesFor == CongestionSign::EcnMark;
    reducesFor = sign;
    if (followsMark)
        return;
    lowerThreshold(sender);
    isReducing = true;
    reduction.start(cwnd, ssthresh);
    cwnd = reduction.onDelivered(0, packetsIn(sender.inFlightBytes), false);
}

void LossBasedController::onSent(const SenderState& /*sender*/, int64_t bytes)
{
    if (!isReducing)
        return;
    sentRemainder += bytes;
    reduction.onSent(takeWholePackets(sentRemainder));
}

void LossBasedController::onTimeout(const SenderState& sender, bool isNewCongestion)
{
    if (isNewCongestion)
        lowerThreshold(sender);
    isReducing = false;
    growthCredit = 0;
    cwnd = packetsIn(sender.inFlightBytes) + 1;
    validatedAt = sender.now;
}

void LossBasedController::onRecovered(const SenderState& /*sender*/)
{
    if (std::exchange(isReducing, false))
        cwnd = ssthresh;
}

void LossBasedController::onUndo(const SenderState& /*sender*/)
{
    isReducing = false;
    cwnd = std::max(cwnd, cwndBeforeCongestion);
    ssthresh = std::max(ssthresh, ssthreshBeforeCongestion);
}

void LossBasedController::lowerThreshold(const SenderState& sender)
{
    growthCredit = 0;
    cwndBeforeCongestion = cwnd;
    ssthreshBeforeCongestion = thresholdThatRemembersWindow();
    ssthresh = thresholdAfterCongestion(sender, cwnd);
}

// Validation (RFC 2861)

void LossBasedController::onBurstEnded(const SenderState& sender, const WindowUse& use)
{
    const int outstanding = packetsIn(use.outstandingBytes);
    if (sender.acknowledgedUpTo >= roundEnd || use.filledWindow || (!filledThisRound && outstanding > peakThisRound)) {
        filledThisRound = use.filledWindow;
        peakThisRound = outstanding;
        roundEnd = sender.sentUpTo;
    }
    if (!isLimiting()) {
        peakSinceValidation = std::max(peakSinceValidation, outstanding);
        if (sender.now - validatedAt < sender.retransmissionTimeout)
            return;
        const int used = std::max(peakSinceValidation, initialWindow);
        if (use.isUnhindered && used < cwnd) {
            ssthresh = thresholdThatRemembersWindow();
            cwnd = (cwnd + used) / 2;
        }
    }
    peakSinceValidation = 0;
    validatedAt = sender.now;
}

void LossBasedController::onRestart(const SenderState& sender, Duration idle)
{
    const Duration rto = sender.retransmissionTimeout;
    if (idle <= rto)
        return;
    ssthresh = thresholdThatRemembersWindow();
    const int restartWindow = std::min(initialWindow, cwnd);
    for (; idle > rto && cwnd > restartWindow; idle -= rto)
        cwnd /= 2;
    cwnd = std::max(cwnd, restartWindow);
    peakSinceValidation = 0;
    validatedAt = sender.now;
}

bool LossBasedController::isLimiting() const
{
    // Slow start doubles, so a window that was half used is needed whole in the next round.
    return filledThisRound || (cwnd < ssthresh && cwnd < 2 * peakThisRound);
}

int LossBasedController::thresholdThatRemembersWindow() const
{
    return std::max(ssthresh, cwnd * 3 / 4);
}

int LossBasedController::packetsIn(int64_t bytes) const
{
    return static_cast<int>((bytes + packetBytes - 1) / packetBytes);
}

int LossBasedController::takeWholePackets(int64_t& bytes) const
{
    const int64_t packets = bytes / packetBytes;
    bytes %= packetBytes;
    return static_cast<int>(packets);
}

} // namespace tunnelsim::protocol
