#include "tunnelsim/carrier/tcp/rules/TcpSender.h"

#include "tunnelsim/carrier/tcp/rules/TimerWheel.h"

#include <algorithm>
#include <cmath>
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
    : settings(settings), mss(handshake.mss), sackEnabled(handshake.sackEnabled), peerWindowEnd(handshake.peerWindow),
      largestPeerWindow(handshake.peerWindow), buffer(settings), rtt(settings),
      detector(makeDetector(settings.lossDetection, sackEnabled)), recovery(settings.undo),
      controller(makeController({now, mss, settings.initialWindow * mss, handshake.rtt, settings.reduction})),
      lastSentAt(now)
{
    if (handshake.rtt)
        rtt.onSample(*handshake.rtt, 0, 0);
}

void TcpSender::write(Time now, int64_t bytes)
{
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
    return {now,           scoreboard.inFlight() * mss, rtt.smoothed(), rtt.minimum(),
            rtt.timeout(), buffer.acknowledged(),       buffer.sent()};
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
    if (!buffer.isWritable())
        buffer.fit(windowSegments(), mss);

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
    const Recovery::Progress progress = updateScoreboard(now, ack, report);
    if (isDuplicate && !sackEnabled && recovery.phase() != Phase::TimeoutRecovery) {
        scoreboard.countDuplicateAck();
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
    report.rate = deliveryRate.takeSample(rtt.minimum());
    controller->onAck(stateAt(now), report);
    if (timer == Timer::None && !armLossProbe(now, now + rtt.timeout()))
        armRetransmission(now);
}

Recovery::Progress TcpSender::updateScoreboard(Time now, const Ack& ack, AckReport& report)
{
    Recovery::Progress progress;
    report.advanced = progress.advanced = ack.offset > buffer.acknowledged();
    delivered.clear();
    scoreboard.acknowledge(ack.offset, delivered);
    buffer.onAcknowledged(ack.offset, scoreboard.outstanding());
    const size_t cumulative = delivered.size();
    for (const Range& block : ack.sackBlocks)
        scoreboard.sack(block, delivered);
    progress.sacked = delivered.size() > cumulative;
    report.deliveredBytes = static_cast<int64_t>(delivered.size()) * mss;
    progress.sent = buffer.sent();
    progress.canSendNewData = buffer.unsent() > 0 && usableWindow() >= std::min(buffer.unsent(), mss);

    // Blocks come newest first. In that order RACK would see reordering where there was none.
    std::sort(delivered.begin(), delivered.end(),
              [](const SentSegment& a, const SentSegment& b) { return a.range.start < b.range.start; });
    report.rtt = sampleRtt(now, ack, progress.advanced);
    if (report.rtt)
        rtt.onSample(*report.rtt, ack.offset, buffer.sent());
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

std::optional<Duration> TcpSender::sampleRtt(Time now, const Ack& ack, bool advanced) const
{
    // Karn's rule: only the timestamp option can time an ACK that covers a retransmission.
    const bool ambiguous = std::any_of(delivered.begin(), delivered.end(), [&](const SentSegment& segment) {
        return segment.retransmitted && segment.range.end <= ack.offset;
    });
    const auto timed = std::find_if(delivered.begin(), delivered.end(), [&](const SentSegment& segment) {
        return !segment.retransmitted && (!ambiguous || segment.range.end > ack.offset);
    });
    if (timed != delivered.end())
        return now - timed->sentAt;
    if (advanced && ack.echoedTimestamp)
        return now - *ack.echoedTimestamp;
    return std::nullopt;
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
        controller->onCongestion(stateAt(now), CongestionSign::Loss);
        controller->onRecovered(stateAt(now));
        tell(Decision::RepairedByProbe);
    }
}

void TcpSender::reviewRecovery(Time now, const Ack& ack, const Recovery::Progress& progress)
{
    const Recovery::Outcome outcome = recovery.review(ack, progress, scoreboard);
    if (recovery.phase() == Phase::Open)
        retryLimit.onRecoveryEnded();
    if (outcome == Recovery::Outcome::Recovered) {
        controller->onRecovered(stateAt(now));
        tell(Decision::Recovered);
    }
    else if (outcome == Recovery::Outcome::Undone) {
        controller->onUndo(stateAt(now));
        tell(Decision::Undone);
    }
}

int TcpSender::detectLoss(Time now)
{
    const int lostBefore = scoreboard.lost();
    const int inFlightBefore = scoreboard.inFlight();
    // After a timeout, a sender without SACK has already marked everything.
    const bool recovering = sackEnabled ? recovery.phase() != Phase::Open : recovery.phase() == Phase::FastRecovery;
    if (const auto lookAgainAt = detector->detect(now, scoreboard, rtt, recovering))
        arm(Timer::Reordering, now, *lookAgainAt + TIMER_SLACK);
    reportLosses(now, inFlightBefore);
    if (recovery.startIfNeeded(buffer.sent(), scoreboard)) {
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
    switch (std::exchange(timer, Timer::None)) {
    case Timer::Retransmission: onRetransmissionTimeout(now); break;
    case Timer::LossProbe:
        dueProbe = lossProbeEnd ? Probe::None : Probe::TailLoss;
        armRetransmission(now);
        break;
    case Timer::Reordering:
        detectLoss(now);
        if (timer == Timer::None)
            armRetransmission(now);
        break;
    case Timer::Persist:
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
    if (retryLimit.givesUpAtTimeout(now, consecutiveTimeouts)) {
        gaveUp = true;
        tell(Decision::GaveUp);
        return;
    }
    timeoutCount++;
    const int inFlightBefore = scoreboard.inFlight();
    detector->onTimeout(now, scoreboard);
    reportLosses(now, inFlightBefore);
    const bool isNewCongestion = recovery.onTimeout(consecutiveTimeouts++ > 0, buffer.sent());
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
    timerDeadline = timerExpiry(now, at, settings.timerTick);
}

void TcpSender::armRetransmission(Time now)
{
    if (scoreboard.empty())
        timer = Timer::None;
    else if (timer == Timer::LossProbe) // the wait for the probe was part of the timeout
        arm(Timer::Retransmission, now, std::max(now, scoreboard.all().front().sentAt + rtt.timeout()));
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
    std::optional<Segment> segment = nextProbe(now, outlet);
    if (!segment)
        segment = nextSegment(now, outlet);
    if (!segment)
        finishBurst(now, outlet);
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
            return sendNew(now, std::min(bytes, usableWindow()), outlet);
        // An old sequence number draws an ACK, and with it the current window.
        return Segment{Segment::Kind::WindowProbe, {buffer.acknowledged() - 1, buffer.acknowledged() - 1}};
    }
    if (outlet.queuedSegments > 0 || scoreboard.empty() || scoreboard.lost() > 0)
        return std::nullopt;
    lossProbeWasRetransmission = bytes == 0 || bytes > usableWindow();
    const Segment segment =
        lossProbeWasRetransmission ? resend(now, scoreboard.all().back()) : sendNew(now, bytes, outlet);
    lossProbeEnd = buffer.sent();
    sentNewData = false; // a probe does not arm another
    tell(Decision::LossProbe);
    return segment;
}

std::optional<TcpSender::Segment> TcpSender::nextSegment(Time now, const Outlet& outlet)
{
    if (scoreboard.inFlight() >= windowSegments())
        return std::nullopt;
    const bool repairs = scoreboard.lost() > 0 && !recovery.prefersNewData();
    if (!repairs && buffer.unsent() == 0)
        return buffer.finIsNext() ? std::optional(sendNew(now, 0, outlet)) : std::nullopt;
    if (outlet.queuedSegments > 0 && outlet.queuedSegments >= interfaceQueueLimit()) {
        throttled = true;
        return std::nullopt;
    }
    if (repairs) {
        if (waitsForPacer(now))
            return std::nullopt;
        const Segment segment = resend(now, *scoreboard.nextRetransmission(mss));
        recovery.onRetransmitted(now);
        retryLimit.onRetransmitted(now);
        if (segment.range.start == buffer.acknowledged() && timer != Timer::Reordering)
            arm(Timer::Retransmission, now, now + rtt.timeout());
        return segment;
    }
    const int64_t bytes = nextNewBytes(outlet);
    if (bytes > usableWindow())
        return std::nullopt;
    if (bytes < fullSegmentBytes(outlet)) {
        if (buffer.holdsShortSegment() && !recovery.prefersNewData())
            return std::nullopt;
        // Linux's autocorking: behind a queue, a short segment loses nothing by waiting for more data.
        throttled = outlet.queuedSegments > 0;
        if (throttled)
            return std::nullopt;
    }
    if (waitsForPacer(now))
        return std::nullopt;
    return sendNew(now, bytes, outlet);
}

bool TcpSender::waitsForPacer(Time now)
{
    paced = now < pacer.nextDeparture();
    return paced;
}

TcpSender::Segment TcpSender::sendNew(Time now, int64_t bytes, const Outlet& outlet)
{
    const bool fin = bytes == 0;
    const Range range{buffer.sent(), buffer.sent() + (fin ? 1 : bytes)};
    const bool wasIdle = scoreboard.empty();
    buffer.onSent(range, bytes < fullSegmentBytes(outlet));
    scoreboard.onSent(now, range, fin, deliveryRate.onSent(now, wasIdle));
    noteDeparture(now, bytes);
    if (wasIdle)
        arm(Timer::Retransmission, now, now + rtt.timeout());
    windowProbes = 0;
    sentNewData = true;
    return {fin ? Segment::Kind::Fin : Segment::Kind::Data, range};
}

TcpSender::Segment TcpSender::resend(Time now, const SentSegment& segment)
{
    scoreboard.onRetransmitted(now, segment, deliveryRate.onSent(now, false));
    noteDeparture(now, segment.range.length());
    return {segment.fin ? Segment::Kind::Fin : Segment::Kind::Data, segment.range, true};
}

void TcpSender::noteDeparture(Time now, int64_t bytes)
{
    lastSentAt = now;
    controller->onSent(stateAt(now), mss);
    pacer.onSent(now, bytes, controller->pacingRate());
}

void TcpSender::finishBurst(Time now, const Outlet& outlet)
{
    const bool filledWindow = scoreboard.inFlight() >= windowSegments();
    if (sentNewData || filledWindow) {
        const bool isUnhindered = recovery.phase() == Phase::Open && scoreboard.sacked() == 0 && buffer.isWritable();
        controller->onBurstEnded(stateAt(now), {scoreboard.outstanding() * mss, filledWindow, isUnhindered});
    }
    if (!filledWindow && buffer.unsent() < fullSegmentBytes(outlet) && scoreboard.lost() == 0 &&
        outlet.queuedSegments == 0)
        deliveryRate.onAppLimited(scoreboard.inFlight() * mss);
    if (std::exchange(sentNewData, false) && timer != Timer::Reordering)
        armLossProbe(now, scoreboard.all().front().sentAt + rtt.timeout());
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
double TcpSender::pacingBytesPerMs() const
{
    if (const std::optional<double> rate = controller->pacingRate())
        return *rate / 1000;
    const std::optional<int64_t> threshold = controller->slowStartThreshold();
    const double gain = !threshold || windowSegments() < *threshold / mss / 2 ? 2.0 : 1.2;
    const double rttMs = std::chrono::duration<double, std::milli>(rtt.smoothed()).count();
    return rttMs > 0 ? gain * static_cast<double>(windowSegments() * mss) / rttMs : 0;
}

// Linux's "TCP small queues": a connection stops once its packets in the interface's queue take as much memory as a
// millisecond of its pacing rate, but not before two. So a host's own queue stays short and never drops.
int TcpSender::interfaceQueueLimit() const
{
    // Linux's bound is higher, but so is its queue: this one holds for INET's usual 100 packets at any rate.
    constexpr double MOST = 64;
    return static_cast<int>(
        std::clamp(std::ceil(pacingBytesPerMs() / static_cast<double>(mss + PACKET_BUFFER_OVERHEAD)), 2.0, MOST));
}

} // namespace tunnelsim::protocol
