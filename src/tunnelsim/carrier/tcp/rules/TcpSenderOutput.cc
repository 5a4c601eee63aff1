// What TcpSender sends next.

#include "tunnelsim/carrier/tcp/rules/Bursts.h"
#include "tunnelsim/carrier/tcp/rules/TcpSender.h"

#include <algorithm>
#include <utility>

namespace tunnelsim::protocol {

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

SendLimit TcpSender::limit() const
{
    const int64_t bytes = nextNewBytes({});
    const bool isShortEnd = bytes > 0 && bytes < fullSegmentBytes({}) && buffer.holdsShortSegment();
    if (scoreboard.lost() == 0 && (bytes == 0 || isShortEnd)) {
        if (!buffer.isWritable())
            return SendLimit::SendBuffer;
        return isShortEnd && scoreboard.inFlight() <= 1 ? SendLimit::Nagle : SendLimit::None;
    }
    if (paced || throttled)
        return paced ? SendLimit::Pacing : SendLimit::HostQueue;
    // A burst may be deferred while both windows have some room.
    const int64_t congestionRoom = (windowSegments() - scoreboard.inFlight()) * mss;
    const bool isPeers = scoreboard.lost() == 0 && congestionRoom > 0 && usableWindow() < congestionRoom;
    return isPeers ? SendLimit::PeerWindow : SendLimit::CongestionWindow;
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
