#include "tunnelsim/congestion/bbr/Bbr.h"

#include <cmath>
#include <utility>

namespace tunnelsim::protocol {

namespace {
using namespace std::chrono_literals;

/// This is 2 / ln 2, which doubles the rate in each round trip.
constexpr double STARTUP_GAIN = 2.885;
constexpr std::array<double, 8> CYCLE_GAINS = {1.25, 0.75, 1, 1, 1, 1, 1, 1};
constexpr int CYCLE_LENGTH = CYCLE_GAINS.size();
constexpr int SMALLEST_BBR_WINDOW = 4;
constexpr Duration MIN_RTT_LIFETIME = 10s;
constexpr Duration RTT_PROBE_LENGTH = 200ms;

const RegisterController<Bbr> BBR("bbr");
} // namespace

Bbr::Bbr(const ControllerSetup& setup)
    : packetBytes(setup.packetBytes), initialWindow(packetsIn(setup.initialWindowBytes)),
      randomBelow(setup.randomBelow), cwnd(initialWindow), minRttAt(setup.now), bunching(setup.now)
{
    if (setup.rtt)
        minRtt = std::max(*setup.rtt, SHORTEST_RTT);
    startPacing(minRtt.value_or(1ms));
}

// Events

void Bbr::onSent(const SenderState& sender, int64_t bytes)
{
    if (sender.inFlightBytes > bytes || !sender.isAppLimited)
        return;
    // After a pause the queue is empty, so there is nothing to drain and nothing to probe for.
    isRestarting = true;
    bunching.restart(sender.now);
    if (mode == Mode::ProbeBandwidth)
        pace(1, bandwidth());
    else if (mode == Mode::ProbeRtt)
        endRttProbeIfDue(sender.now);
}

void Bbr::onAck(const SenderState& sender, const AckReport& ack)
{
    delivered += packetsIn(ack.deliveredBytes);
    isRoundStart = false;
    if (ack.rate)
        measureBandwidth(sender, ack, *ack.rate);
    followCycle(sender, ack);
    followStartup(sender, ack);
    if (!minRtt && ack.rtt) // The first rate was a guess, since the handshake gave no round trip.
        startPacing(*ack.rtt);
    measureRtt(sender, ack);
    followRttProbe(sender);
    isRestarting = isRestarting && ack.deliveredBytes == 0;

    pacingGain = gainOfMode();
    pace(pacingGain, bandwidth());
    if (ack.deliveredBytes > 0)
        setWindow(sender, ack);
    if (mode == Mode::ProbeRtt)
        cwnd = std::min(cwnd, SMALLEST_BBR_WINDOW);
}

void Bbr::onLost(const SenderState& /*sender*/, int64_t bytes)
{
    lost += packetsIn(bytes);
}

void Bbr::onCongestion(const SenderState& /*sender*/, CongestionSign sign)
{
    rememberWindow();
    if (sign == CongestionSign::Loss)
        repair = Repair::Fast;
}

void Bbr::onTimeout(const SenderState& sender, bool isNewCongestion)
{
    if (isNewCongestion)
        rememberWindow();
    cwnd = packetsIn(sender.inFlightBytes) + 1;
    repair = repairAtLastAck = Repair::AfterTimeout;
    startupBandwidth = 0;
    isRoundStart = true;
    watchForPolicer(sender.now, true, false);
}

void Bbr::onRecovered(const SenderState& /*sender*/)
{
    repair = Repair::None;
}

void Bbr::onUndo(const SenderState& /*sender*/)
{
    repair = Repair::None;
    startupBandwidth = 0;
    roundsWithoutGrowth = 0;
    policer.forget();
}

// The path

void Bbr::measureBandwidth(const SenderState& sender, const AckReport& ack, const RateSample& sample)
{
    // The sample's bytes are all that arrived since its packet left.
    if (delivered - packetsIn(sample.bytes) >= roundEndsAfter) {
        startRound();
        round++;
        isRoundStart = true;
        conservesPackets = false;
        bunching.onRoundStart();
    }
    watchForPolicer(sender.now, ack.lostBytes > 0, sample.isAppLimited);
    const double rate = sample.bytesPerSecond() / static_cast<double>(packetBytes);
    if (!sample.isAppLimited || rate >= recentBandwidth.value())
        recentBandwidth.add(round, rate);
    bunching.onAck(sender.now, packetsIn(ack.deliveredBytes), bandwidth(), cwnd);
}

void Bbr::watchForPolicer(Time now, bool showsLoss, bool isAppLimited)
{
    if (!policer.policedRate())
        policer.observe({now, delivered, lost, showsLoss, isRoundStart, isAppLimited}, packetBytes);
    else if (mode == Mode::ProbeBandwidth && isRoundStart && policer.endsWithThisRound())
        startCycle(now);
}

void Bbr::measureRtt(const SenderState& sender, const AckReport& ack)
{
    const bool isStale = sender.now - minRttAt > MIN_RTT_LIFETIME;
    if (ack.rtt && (!minRtt || *ack.rtt < *minRtt || (isStale && !ack.mayBeDelayed))) {
        minRtt = ack.rtt;
        minRttAt = sender.now;
    }
    if (isStale && !isRestarting && mode != Mode::ProbeRtt) {
        mode = Mode::ProbeRtt;
        rememberWindow();
        rttProbeEnd.reset();
    }
}

// Modes

void Bbr::followStartup(const SenderState& sender, const AckReport& ack)
{
    constexpr double GROWTH = 1.25;
    constexpr int PATIENCE_ROUNDS = 3;
    if (!hasFilledPipe && isRoundStart && ack.rate && !ack.rate->isAppLimited) {
        const bool hasGrown = recentBandwidth.value() >= GROWTH * startupBandwidth;
        startupBandwidth = hasGrown ? recentBandwidth.value() : startupBandwidth;
        roundsWithoutGrowth = hasGrown ? 0 : roundsWithoutGrowth + 1;
        hasFilledPipe = roundsWithoutGrowth >= PATIENCE_ROUNDS;
    }
    if (mode == Mode::Startup && hasFilledPipe)
        mode = Mode::Drain;
    if (mode == Mode::Drain &&
        inNetworkAtNextDeparture(sender, sender.inFlightBytes) <= withHeadroom(pipe(1, recentBandwidth.value())))
        startCycle(sender.now);
}

void Bbr::startCycle(Time now)
{
    mode = Mode::ProbeBandwidth;
    // Any phase but the one that drains will do, so that flows do not probe in step.
    phase = (CYCLE_LENGTH - randomBelow(CYCLE_LENGTH - 1)) % CYCLE_LENGTH;
    phaseStart = now;
}

void Bbr::followCycle(const SenderState& sender, const AckReport& ack)
{
    if (mode != Mode::ProbeBandwidth)
        return;
    bool isOver = ack.deliveredBytes > 0 && sender.now - phaseStart > minRtt.value_or(Duration::max());
    const int inNetwork = inNetworkAtNextDeparture(sender, ack.inFlightBytesBefore);
    if (pacingGain > 1)
        isOver = isOver && (ack.lostBytes > 0 || inNetwork >= withHeadroom(pipe(pacingGain, recentBandwidth.value())));
    else if (pacingGain < 1)
        isOver = isOver || inNetwork <= withHeadroom(pipe(1, recentBandwidth.value()));
    if (isOver) {
        phase = (phase + 1) % CYCLE_LENGTH;
        phaseStart = sender.now;
    }
}

void Bbr::followRttProbe(const SenderState& sender)
{
    hasJustProbedRtt = mode == Mode::ProbeRtt;
    if (mode != Mode::ProbeRtt)
        return;
    if (rttProbeEnd) {
        rttProbeHadItsRound = rttProbeHadItsRound || isRoundStart;
        if (rttProbeHadItsRound)
            endRttProbeIfDue(sender.now);
    }
    else if (packetsIn(sender.inFlightBytes) <= SMALLEST_BBR_WINDOW) {
        rttProbeEnd = sender.now + RTT_PROBE_LENGTH;
        rttProbeHadItsRound = false;
        startRound();
    }
}

void Bbr::endRttProbeIfDue(Time now)
{
    if (!rttProbeEnd || now <= *rttProbeEnd)
        return;
    minRttAt = now;
    cwnd = std::max(cwnd, rememberedWindow);
    if (hasFilledPipe)
        startCycle(now);
    else
        mode = Mode::Startup;
}

// The rate and the window

double Bbr::gainOfMode() const
{
    switch (mode) {
    case Mode::Startup: return STARTUP_GAIN;
    case Mode::Drain: return 1 / STARTUP_GAIN;
    case Mode::ProbeBandwidth: return policer.policedRate() ? 1 : CYCLE_GAINS[phase];
    case Mode::ProbeRtt: break;
    }
    return 1;
}

void Bbr::startPacing(Duration rtt)
{
    bytesPerSecond = 0;
    pace(STARTUP_GAIN, cwnd / inSeconds(rtt));
}

void Bbr::pace(double gain, double packetsPerSecond)
{
    // Staying a little below the bottleneck's rate lets its queue run empty.
    constexpr double MARGIN = 0.99;
    const double rate = MARGIN * gain * packetsPerSecond * static_cast<double>(packetBytes);
    if (rate > (hasFilledPipe ? 0 : bytesPerSecond))
        bytesPerSecond = rate;
}

void Bbr::setWindow(const SenderState& sender, const AckReport& ack)
{
    const int arrived = packetsIn(ack.deliveredBytes);
    const int conserving = packetsIn(sender.inFlightBytes) + arrived;
    cwnd = std::max(cwnd - packetsIn(ack.lostBytes), 1);
    const Repair before = std::exchange(repairAtLastAck, repair);
    if (repair == Repair::Fast && before != Repair::Fast) {
        conservesPackets = true;
        startRound();
        cwnd = conserving;
    }
    else if (repair == Repair::None && before != Repair::None) {
        conservesPackets = false;
        cwnd = std::max(cwnd, rememberedWindow);
    }
    if (conservesPackets) {
        cwnd = std::max(cwnd, conserving);
        return;
    }

    constexpr Duration LONGEST_SILENCE = 100ms;
    const double gain = mode == Mode::ProbeBandwidth ? 2 : mode == Mode::ProbeRtt ? 1 : STARTUP_GAIN;
    const int forBunches =
        std::min(bunching.extraPackets(), static_cast<int>(bandwidth() * inSeconds(LONGEST_SILENCE)));
    const int target = withHeadroom(pipe(gain, bandwidth()) + (hasFilledPipe ? forBunches : 0));
    if (hasFilledPipe)
        cwnd = std::min(cwnd + arrived, target);
    else if (cwnd < target || delivered + 1 < initialWindow) // The handshake counts as one packet.
        cwnd += arrived;
    cwnd = std::max(cwnd, SMALLEST_BBR_WINDOW);
}

void Bbr::rememberWindow()
{
    const bool isAlreadyCut = repairAtLastAck != Repair::None || mode == Mode::ProbeRtt;
    rememberedWindow = isAlreadyCut ? std::max(rememberedWindow, cwnd) : cwnd;
}

int Bbr::smallestBurst() const
{
    constexpr double SLOW_BYTES_PER_SECOND = 150000;
    return bytesPerSecond < SLOW_BYTES_PER_SECOND ? 1 : 2;
}

// A burst is a millisecond's worth, and at most 64 KiB.
int Bbr::burst() const
{
    const auto bytes = static_cast<int64_t>(std::min(bytesPerSecond / 1024, 65536.0));
    return std::max(static_cast<int>(bytes / packetBytes), smallestBurst());
}

int Bbr::pipe(double gain, double packetsPerSecond) const
{
    return minRtt ? static_cast<int>(std::ceil(gain * packetsPerSecond * inSeconds(*minRtt))) : initialWindow;
}

// The hosts hold up to three bursts, receivers acknowledge pairs, and a probe needs room to send more.
int Bbr::withHeadroom(int packets) const
{
    const int even = (packets + 3 * burst() + 1) / 2 * 2;
    return even + (mode == Mode::ProbeBandwidth && phase == 0 ? 2 : 0);
}

int Bbr::inNetworkAtNextDeparture(const SenderState& sender, int64_t inFlightBytes) const
{
    const auto arriveUntilThen = static_cast<int>(bandwidth() * inSeconds(sender.nextDeparture - sender.now));
    return std::max(packetsIn(inFlightBytes) + (pacingGain > 1 ? burst() : 0) - arriveUntilThen, 0);
}

} // namespace tunnelsim::protocol
