// What TcpSender learns from acknowledgements.

#include "tunnelsim/carrier/tcp/rules/TcpSender.h"

#include "tunnelsim/carrier/tcp/rules/Bursts.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace tunnelsim::protocol {

namespace {
std::unique_ptr<LossDetector> makeDetector(LossDetection kind, bool sackEnabled)
{
    if (kind == LossDetection::Rack && sackEnabled)
        return std::make_unique<RackDetector>();
    return std::make_unique<DupThresholdDetector>(sackEnabled);
}
} // namespace

TcpSender::TcpSender(Time now, const TcpSettings& settings, const Handshake& handshake,
                     const ControllerFactory& makeController)
    : settings(settings), mss(handshake.mss), pathMss(mss), sackEnabled(handshake.sackEnabled),
      sendsBursts(settings.segmentationOffload && handshake.takesBursts), peerWindowEnd(handshake.peerWindow),
      largestPeerWindow(handshake.peerWindow),
      buffer(settings, sendsBursts ? std::max(LARGEST_BURST_BYTES / mss * mss, mss) : mss), rtt(settings),
      detector(makeDetector(settings.lossDetection, sackEnabled)), recovery(settings.undo),
      controller(makeController({now, mss, settings.initialWindow * mss, handshake.rtt, settings.reduction})),
      lastSentAt(now)
{
    if (handshake.rtt)
        rtt.onSample(*handshake.rtt, 0, 0);
    buffer.fit(int64_t{controller->bufferedWindows()} * settings.initialWindow, mss);
}

void TcpSender::write(Time now, int64_t bytes, int queuedSegments)
{
    hostQueue.keepLatest(queuedSegments);
    if (buffer.unsent() < mss && hostQueue.empty() && scoreboard.inFlight() < windowSegments() &&
        scoreboard.lost() == 0)
        deliveryRate.onAppLimited(scoreboard.inFlight() * mss);
    hostQueue.cork(true);
    if (scoreboard.empty() && buffer.unsent() == 0)
        controller->onRestart(stateAt(now), now - lastSentAt);
    buffer.write(bytes);
}

void TcpSender::followInterface(int64_t fittingBytes)
{
    if (const int64_t newMss = std::min(pathMss, fittingBytes); newMss != std::exchange(mss, newMss))
        controller->onPacketBytesChanged(mss);
}

void TcpSender::reduceMss(int64_t newMss)
{
    pathMss = std::min(pathMss, newMss);
    followInterface(mss);
    resendLongSegments();
}

void TcpSender::resendLongSegments()
{
    for (const SentSegment& segment : scoreboard.all())
        if (segment.range.length() > mss)
            scoreboard.markForResending(segment);
}

int TcpSender::windowSegments() const
{
    return static_cast<int>(std::clamp<int64_t>(controller->window() / mss, 1, std::numeric_limits<int>::max()));
}

SenderState TcpSender::stateAt(Time now) const
{
    return {now,
            scoreboard.inFlight() * mss,
            rtt.smoothed(),
            rtt.minimum(),
            rtt.timeout(),
            buffer.acknowledged(),
            buffer.sent(),
            std::max(now, pacer.nextDeparture()),
            deliveryRate.isAppLimited()};
}

void TcpSender::tell(Decision decision) const
{
    if (observer)
        observer(decision);
}

// Acknowledgements

void TcpSender::onAck(Time now, const Ack& ack)
{
    if (ack.offset < buffer.acknowledged() || ack.offset > buffer.sent())
        return;
    unansweredWindowProbes = 0;
    hostQueue.cork(false);
    const bool writerWaits = !buffer.isWritable();

    const bool isDuplicate =
        ack.offset == buffer.acknowledged() && !ack.carriesData && ack.offset + ack.window <= peerWindowEnd;
    peerWindowEnd = std::max(peerWindowEnd, ack.offset + ack.window);
    largestPeerWindow = std::max(largestPeerWindow, ack.window);
    if (scoreboard.empty()) {
        reviewLossProbe(now, ack, isDuplicate);
        reviewRecovery(now, ack, {});
        return;
    }

    AckReport report;
    report.inFlightBytesBefore = scoreboard.inFlight() * mss;
    const Recovery::Progress progress = updateScoreboard(now, ack, report);
    if (isDuplicate && !sackEnabled && recovery.phase() != Phase::TimeoutRecovery) {
        scoreboard.countDuplicateAck();
        deliveryRate.onDelivered(now, mss);
        report.deliveredBytes += mss;
    }
    if (settings.undo && ack.hasDuplicateSack()) { // Both copies have left the network.
        deliveryRate.onDelivered(now, mss);
        report.deliveredBytes += mss;
    }
    reviewLossProbe(now, ack, isDuplicate && !progress.sacked);
    reviewRecovery(now, ack, progress);
    if (progress.advanced) {
        consecutiveTimeouts = 0;
        timer = Timer::None;
    }
    report.lostBytes = detectLoss(now) * mss;
    answerMark(now);
    report.rate = deliveryRate.takeSample(rtt.minimum());
    report.mayBeDelayed = report.mayBeDelayed && report.rate && report.rate->bytes == mss;
    controller->onAck(stateAt(now), report);
    if (controller->isHoldingBack())
        deliveryRate.onAppLimited(scoreboard.inFlight() * mss);
    if (writerWaits)
        buffer.fit(int64_t{controller->bufferedWindows()} * std::max(windowSegments(), settings.initialWindow), mss);
    if (timer == Timer::None && !armLossProbe(now, now + rtt.timeout()))
        armRetransmission(now);
}

Recovery::Progress TcpSender::updateScoreboard(Time now, const Ack& ack, AckReport& report)
{
    Recovery::Progress progress;
    report.advanced = progress.advanced = ack.offset > buffer.acknowledged();
    delivered.clear();
    scoreboard.acknowledge(ack.offset, delivered);
    const size_t cumulative = delivered.size();
    for (const Range& block : ack.sackBlocks)
        scoreboard.sack(block, delivered);
    buffer.onAcknowledged(
        ack.offset, scoreboard.empty() ? 1 : 1 - static_cast<double>(scoreboard.sacked()) / scoreboard.outstanding());
    progress.sacked = delivered.size() > cumulative;
    report.mayBeDelayed = delivered.size() == 1 && cumulative == 1 && delivered.front().range.length() < mss;
    report.deliveredBytes = static_cast<int64_t>(delivered.size()) * mss;
    progress.sent = buffer.sent();
    progress.canSendNewData = buffer.unsent() > 0 && usableWindow() >= std::min(buffer.unsent(), mss);

    // Blocks come newest first. In that order RACK would see reordering where there was none.
    std::sort(delivered.begin(), delivered.end(),
              [](const SentSegment& a, const SentSegment& b) { return a.range.start < b.range.start; });
    sampleRtt(now, ack, report);
    for (const SentSegment& segment : delivered) {
        deliveryRate.onDelivered(now, mss, segment.rateStamp);
        // RFC 8985, section 6.2: if the original arrived, the retransmission's time says nothing about other segments.
        const bool originalArrived = segment.retransmitted && segment.range.end <= ack.offset && ack.echoedTimestamp &&
                                     *ack.echoedTimestamp < std::chrono::floor<TimestampTick>(segment.sentAt);
        if (!originalArrived)
            detector->onDelivered(now, segment, rtt);
        if (!segment.retransmitted && !progress.firstOriginalEnd)
            progress.firstOriginalEnd = segment.range.end;
    }
    return progress;
}

void TcpSender::sampleRtt(Time now, const Ack& ack, AckReport& report)
{
    // Karn's rule: only the timestamp option can time an ACK that covers a retransmission.
    const bool ambiguous = std::any_of(delivered.begin(), delivered.end(), [&](const SentSegment& segment) {
        return segment.retransmitted && segment.range.end <= ack.offset;
    });
    const auto isTimed = [&](const SentSegment& segment) {
        return !segment.retransmitted && (!ambiguous || segment.range.end > ack.offset);
    };
    // The timeout must allow for the longest wait, and the controller wants the shortest.
    if (const auto first = std::find_if(delivered.begin(), delivered.end(), isTimed); first != delivered.end()) {
        report.rtt = std::max(now - std::find_if(delivered.rbegin(), delivered.rend(), isTimed)->sentAt, SHORTEST_RTT);
        rtt.onSample(now - first->sentAt, ack.offset, buffer.sent(), report.rtt);
    }
    else if (report.advanced && ack.echoedTimestamp) {
        report.rtt = std::max<Duration>(now - *ack.echoedTimestamp, SHORTEST_RTT);
        rtt.onSample(*report.rtt, ack.offset, buffer.sent());
    }
}

// RFC 8985, section 7.4.2.
void TcpSender::reviewLossProbe(Time now, const Ack& ack, bool isDuplicate)
{
    if (!lossProbeEnd || ack.offset < *lossProbeEnd)
        return;
    if (!lossProbeWasRetransmission || ack.hasDuplicateSack() || isDuplicate)
        lossProbeEnd.reset();
    else if (ack.offset > *lossProbeEnd) {
        lossProbeEnd.reset();
        recovery.onLossRepairedByProbe();
        marks.onRecoveryStarted();
        controller->onCongestion(stateAt(now), CongestionSign::Loss);
        controller->onRecovered(stateAt(now));
        tell(Decision::RepairedByProbe);
    }
}

void TcpSender::reviewRecovery(Time now, const Ack& ack, const Recovery::Progress& progress)
{
    const bool reductionEnded = marks.review(ack);
    const Phase phaseBefore = recovery.phase();
    const Recovery::Outcome outcome = marks.overrule(recovery.review(ack, progress, scoreboard), phaseBefore);
    if (recovery.phase() == Phase::Open)
        retryLimit.onRecoveryEnded();
    if (outcome == Recovery::Outcome::Recovered || reductionEnded) {
        controller->onRecovered(stateAt(now));
        tell(Decision::Recovered);
    }
    else if (outcome == Recovery::Outcome::Undone) {
        controller->onUndo(stateAt(now));
        tell(Decision::Undone);
    }
}

void TcpSender::answerMark(Time now)
{
    if (!marks.startIfNeeded(buffer.sent(), recovery.phase()))
        return;
    lossProbeEnd.reset();
    controller->onCongestion(stateAt(now), CongestionSign::EcnMark);
    tell(Decision::Marked);
}

int TcpSender::detectLoss(Time now)
{
    const int lostBefore = scoreboard.lost();
    const int inFlightBefore = scoreboard.inFlight();
    const int64_t lostRetransmissionsBefore = scoreboard.lostRetransmissions();
    // After a timeout, a sender without SACK has already marked everything.
    const bool recovering = sackEnabled ? recovery.phase() != Phase::Open : recovery.phase() == Phase::FastRecovery;
    if (const auto lookAgainAt = detector->detect(now, scoreboard, rtt, recovering))
        arm(Timer::Reordering, now, *lookAgainAt + TIMER_SLACK);
    reportLosses(now, inFlightBefore);
    if (recovery.startIfNeeded(marks.reductionEnd().value_or(buffer.sent()), scoreboard,
                               scoreboard.lostRetransmissions() > lostRetransmissionsBefore)) {
        marks.onRecoveryStarted();
        controller->onCongestion(stateAt(now), CongestionSign::Loss);
        tell(Decision::FastRecovery);
    }
    if (recovery.phase() != Phase::Open) {
        lossProbeEnd.reset();
        if (timer == Timer::LossProbe)
            armRetransmission(now);
    }
    return scoreboard.lost() - lostBefore;
}

void TcpSender::reportLosses(Time now, int inFlightBefore)
{
    if (const int lost = inFlightBefore - scoreboard.inFlight(); lost > 0)
        controller->onLost(stateAt(now), lost * mss);
}

} // namespace tunnelsim::protocol
