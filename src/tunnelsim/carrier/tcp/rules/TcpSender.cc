#include "tunnelsim/carrier/tcp/rules/TcpSender.h"

#include "tunnelsim/carrier/tcp/rules/Bursts.h"
#include "tunnelsim/carrier/tcp/rules/TimerWheel.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace tunnelsim::protocol {

namespace {
using Phase = Recovery::Phase;

// Linux adds this to its short timers, so that an ACK that is due at the same moment wins.
constexpr Duration TIMER_SLACK = std::chrono::milliseconds(2);

std::unique_ptr<LossDetector> makeDetector(LossDetection kind, bool sackEnabled)
{
    if (kind == LossDetection::Rack && sackEnabled)
        return std::make_unique<RackDetector>();
    return std::make_unique<DupThresholdDetector>(sackEnabled);
}
} // namespace

TcpSender::TcpSender(Time now, const TcpSettings& settings, const Handshake& handshake,
                     const ControllerFactory& makeController)
    : settings(settings), mss(handshake.mss), sackEnabled(handshake.sackEnabled),
      sendsBursts(settings.segmentationOffload && handshake.takesBursts), peerWindowEnd(handshake.peerWindow),
      largestPeerWindow(handshake.peerWindow), buffer(settings, sendsBursts ? LARGEST_BURST_BYTES : mss), rtt(settings),
      detector(makeDetector(settings.lossDetection, sackEnabled)), recovery(settings.undo),
      controller(makeController({now, mss, settings.initialWindow * mss, handshake.rtt, settings.reduction})),
      lastSentAt(now)
{
    if (handshake.rtt)
        rtt.onSample(*handshake.rtt, 0, 0);
    // The smallest buffer is meant for two windows.
    if (controller->bufferedWindows() > 2)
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

void TcpSender::reduceMss(int64_t newMss)
{
    if (newMss >= mss)
        return;
    mss = newMss;
    controller->onPacketBytesChanged(mss);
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
        report.rtt = now - std::find_if(delivered.rbegin(), delivered.rend(), isTimed)->sentAt;
        rtt.onSample(now - first->sentAt, ack.offset, buffer.sent(), report.rtt);
    }
    else if (report.advanced && ack.echoedTimestamp) {
        report.rtt = now - *ack.echoedTimestamp;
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

// Timers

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

// Sending

std::optional<TcpSender::Segment> TcpSender::poll(Time now, const Outlet& outlet)
{
    throttled = paced = false;
    if (gaveUp)
        return std::nullopt;
    hostQueue.keepLatest(outlet.queuedSegments);
    if (burstBytesLeft > 0)
        return sendNew(now, outlet);
    std::optional<Segment> segment = nextProbe(now, outlet);
    if (!segment)
        segment = nextSegment(now, outlet);
    if (!segment)
        finishSending(now);
    return segment;
}

std::optional<TcpSender::Segment> TcpSender::nextProbe(Time now, const Outlet& outlet)
{
    const Probe probe = std::exchange(dueProbe, Probe::None);
    if (probe == Probe::None)
        return std::nullopt;
    const int64_t bytes = nextNewBytes(outlet);
    if (probe == Probe::Window) {
        if (usableWindow() > 0)
            return startBurst(now, std::min(bytes, usableWindow()), outlet);
        // An old sequence number draws an ACK, and with it the current window.
        return Segment{Segment::Kind::WindowProbe, {buffer.acknowledged() - 1, buffer.acknowledged() - 1}};
    }
    if (outlet.queuedSegments > 0 || scoreboard.empty() || scoreboard.lost() > 0)
        return std::nullopt;
    lossProbeWasRetransmission = bytes == 0 || bytes > usableWindow();
    const Segment segment =
        lossProbeWasRetransmission ? resend(now, scoreboard.all().back()) : startBurst(now, bytes, outlet);
    lossProbeEnd = buffer.sent();
    arm(Timer::Retransmission, now, now + rtt.timeout());
    sentNewData = false; // a probe does not arm another
    tell(Decision::LossProbe);
    return segment;
}

std::optional<TcpSender::Segment> TcpSender::nextSegment(Time now, const Outlet& outlet)
{
    if (scoreboard.inFlight() >= windowSegments())
        return std::nullopt;
    if (scoreboard.lost() > 0 && !recovery.prefersNewData())
        return nextRepair(now);
    if (buffer.unsent() == 0)
        return buffer.finIsNext() ? std::optional(startBurst(now, 0, outlet)) : std::nullopt;
    if (waitsForPacer(now))
        return std::nullopt;
    const int64_t bytes = nextBurstBytes(now, outlet);
    if (bytes == 0 || waitsForHostQueue(bytes, false))
        return std::nullopt;
    return startBurst(now, bytes, outlet);
}

std::optional<TcpSender::Segment> TcpSender::nextRepair(Time now)
{
    if (waitsForPacer(now) || waitsForHostQueue(mss, true))
        return std::nullopt;
    const Segment segment = resend(now, *scoreboard.nextRetransmission(mss));
    recovery.onRetransmitted(now);
    retryLimit.onRetransmitted(now);
    if (segment.range.start == buffer.acknowledged() && timer != Timer::Reordering)
        arm(Timer::Retransmission, now, now + rtt.timeout());
    return segment;
}

int64_t TcpSender::nextBurstBytes(Time now, const Outlet& outlet)
{
    const int64_t full = fullSegmentBytes(outlet);
    if (nextNewBytes(outlet) > usableWindow())
        return 0;
    int segments = 1;
    if (sendsBursts && buffer.unsent() > full) {
        segments = burstSegments(sendingRate(), rtt.minimum(), full, controller->smallestBurst());
        if (defersBurst(now, segments * mss))
            return 0;
        // Two bursts at least are in flight, so that the loss of one ACK stops nothing.
        segments = std::min({segments, std::max(windowSegments() / 2, 1), windowSegments() - scoreboard.inFlight()});
    }
    const int64_t bytes = std::min({buffer.unsent(), segments * full, usableWindow()});
    const int64_t shortEnd = bytes % full;
    if (buffer.holdsShortSegment() && !recovery.prefersNewData())
        return bytes - shortEnd;
    throttled = bytes == shortEnd && hostQueue.holdsShortSegment(bytes);
    return throttled ? 0 : bytes;
}

bool TcpSender::defersBurst(Time now, int64_t fullBurstBytes)
{
    if (recovery.phase() != Phase::Open || scoreboard.empty())
        return false;
    const int64_t congestionRoom = (windowSegments() - scoreboard.inFlight()) * mss;
    const BurstProspect prospect{std::min(congestionRoom, usableWindow()),
                                 std::min(windowSegments() * mss, peerWindowEnd - buffer.acknowledged()),
                                 fullBurstBytes,
                                 now - pacer.nextDeparture(),
                                 scoreboard.all().front().sentAt + rtt.smoothed() - now,
                                 rtt.smoothed()};
    const bool defers = prospect.isWorthDeferring();
    deferredForWindow = defers && congestionRoom < usableWindow() && congestionRoom <= buffer.unsent();
    return defers;
}

bool TcpSender::waitsForPacer(Time now)
{
    paced = now < pacer.nextDeparture();
    return paced;
}

bool TcpSender::waitsForHostQueue(int64_t bytes, bool isRepair)
{
    throttled = scoreboard.outstanding() > 1 && !hostQueue.empty() && hostQueue.isFull(bytes, sendingRate(), isRepair);
    return throttled;
}

// A burst of no bytes is the FIN.
TcpSender::Segment TcpSender::startBurst(Time now, int64_t bytes, const Outlet& outlet)
{
    burstBytes = burstBytesLeft = bytes;
    return sendNew(now, outlet);
}

TcpSender::Segment TcpSender::sendNew(Time now, const Outlet& outlet)
{
    const int64_t full = fullSegmentBytes(outlet);
    const int64_t bytes = std::min(burstBytesLeft, full);
    burstBytesLeft -= bytes;
    const bool fin = bytes == 0;
    const bool endsBurst = burstBytesLeft == 0;
    const Range range{buffer.sent(), buffer.sent() + (fin ? 1 : bytes)};
    const bool wasIdle = scoreboard.empty();
    buffer.onSent(range, bytes < full, endsBurst);
    scoreboard.onSent(now, range, fin, deliveryRate.onSent(now, wasIdle));
    noteDeparture(now, bytes);
    if (endsBurst)
        pace(now, burstBytes);
    if (wasIdle)
        arm(Timer::Retransmission, now, now + rtt.timeout());
    windowProbes = 0;
    sentNewData = true;
    const bool pushes = !fin && endsBurst && (burstBytes > bytes || buffer.unsent() == 0);
    return {fin ? Segment::Kind::Fin : Segment::Kind::Data, range, false, pushes, !fin && marks.takeAnnouncement()};
}

TcpSender::Segment TcpSender::resend(Time now, const SentSegment& segment)
{
    scoreboard.onRetransmitted(now, segment, deliveryRate.onSent(now, false));
    noteDeparture(now, segment.range.length());
    pace(now, segment.range.length());
    return {segment.fin ? Segment::Kind::Fin : Segment::Kind::Data, segment.range, true};
}

void TcpSender::noteDeparture(Time now, int64_t bytes)
{
    lastSentAt = now;
    segmentsSent++;
    hostQueue.onSent(bytes);
    controller->onSent(stateAt(now), mss);
}

void TcpSender::pace(Time now, int64_t bytes)
{
    constexpr int UNPACED_SEGMENTS = 10;
    pacer.onSent(now, bytes, segmentsSent < UNPACED_SEGMENTS ? std::nullopt : controller->pacingRate());
}

void TcpSender::finishSending(Time now)
{
    const bool filledWindow = std::exchange(deferredForWindow, false) || scoreboard.inFlight() >= windowSegments();
    if (sentNewData || (filledWindow && buffer.unsent() > 0)) {
        const bool isUnhindered =
            recovery.phase() == Phase::Open && !marks.reductionEnd() && scoreboard.sacked() == 0 && buffer.isWritable();
        controller->onBurstEnded(stateAt(now), {scoreboard.outstanding() * mss, filledWindow, isUnhindered});
    }
    if (std::exchange(sentNewData, false) && timer != Timer::Reordering &&
        !armLossProbe(now, scoreboard.all().front().sentAt + rtt.timeout()) && timer == Timer::LossProbe)
        armRetransmission(now);
    if (timer == Timer::None && buffer.unsent() > 0 && !throttled && !paced)
        arm(Timer::Persist, now, now + rtt.timeoutAfter(windowProbes));
}

// RFC 1122, section 4.2.3.4: to a peer with a tiny buffer, half of that buffer is a full segment.
int64_t TcpSender::fullSegmentBytes(const Outlet& outlet) const
{
    return std::min(mss - outlet.optionBytes, std::max<int64_t>(largestPeerWindow / 2, 1));
}

int64_t TcpSender::nextNewBytes(const Outlet& outlet) const
{
    return std::min(buffer.unsent(), fullSegmentBytes(outlet));
}

// For a controller that does not pace, Linux still works out a rate that sends a little more than a window each round.
double TcpSender::sendingRate() const
{
    if (const std::optional<double> rate = controller->pacingRate())
        return *rate;
    const std::optional<int64_t> threshold = controller->slowStartThreshold();
    const double gain = !threshold || windowSegments() < *threshold / mss / 2 ? 2.0 : 1.2;
    const auto bytes = static_cast<double>(std::max(windowSegments(), scoreboard.outstanding()) * mss);
    return rtt.smoothed().count() > 0 ? gain * bytes / inSeconds(rtt.smoothed()) : 0;
}

} // namespace tunnelsim::protocol
