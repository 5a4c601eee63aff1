#include "tunnelsim/security/quic/rules/SendControl.h"

#include "tunnelsim/security/quic/rules/QuicGoReno.h"

#include <utility>

namespace tunnelsim::protocol::quic {

SendControl::SendControl(Time now, const ControllerFactory& factory, int packetBytes,
                         std::function<int(int)> randomBelow)
    : packetBytes(packetBytes), lastSentAt(now)
{
    constexpr int64_t INITIAL_PACKETS = 10;
    if (factory)
        controller = factory({now, packetBytes, INITIAL_PACKETS * packetBytes, std::nullopt, Reduction::Proportional,
                              std::move(randomBelow)});
    else
        controller = std::make_unique<QuicGoReno>(packetBytes);
}

SenderState SendControl::stateAt(Time now) const
{
    const bool isMeasured = roundTrip.isMeasured;
    return {now,
            inFlight,
            isMeasured ? roundTrip.smoothed : Duration{},
            isMeasured ? roundTrip.least : Duration{},
            roundTrip.probeTimeout(MAX_ACK_DELAY),
            acknowledgedUpTo,
            sentUpTo,
            now,
            deliveryRate.isAppLimited()};
}

// For a controller that does not pace, a little more than a window in each round trip (section 7.7).
double SendControl::rate() const
{
    if (const std::optional<double> own = controller->pacingRate())
        return *own;
    const std::optional<int64_t> threshold = controller->slowStartThreshold();
    const double gain = !threshold || window() < *threshold ? 2 : 1.25;
    return gain * static_cast<double>(std::max<int64_t>(window(), packetBytes)) / inSeconds(roundTrip.smoothed);
}

void SendControl::onSent(Time now, SentPacket& packet, int wireBytes)
{
    pacer.onSent(now, wireBytes, rate(), packetBytes);
    if (packet.bytes == 0)
        return;
    if (inFlight == 0)
        controller->onRestart(stateAt(now), now - lastSentAt);
    packet.place = sentUpTo++;
    packet.stamp = deliveryRate.onSent(now, inFlight == 0);
    inFlight += packet.bytes;
    lastSentAt = now;
    hasSentSincePause = true;
    controller->onSent(stateAt(now), packet.bytes);
}

void SendControl::onPause(Time now, bool hasData)
{
    if (!hasData && hasWindow())
        deliveryRate.onAppLimited(inFlight);
    if (std::exchange(hasSentSincePause, false) || (hasData && !hasWindow()))
        controller->onBurstEnded(stateAt(now), {inFlight, hasData, !isRecovering}); // Pacing counts as a full window.
}

void SendControl::setPacketBytes(int bytes)
{
    packetBytes = bytes;
    controller->onPacketBytesChanged(bytes);
}

void SendControl::beginAck(Time now, const std::vector<SentPacket>& arrived, std::optional<Duration> rtt)
{
    report = {};
    report.inFlightBytesBefore = inFlight;
    report.rtt = rtt;
    for (const SentPacket& packet : arrived) {
        if (packet.bytes == 0)
            continue;
        inFlight -= packet.bytes;
        report.deliveredBytes += packet.bytes;
        report.deliveredPackets++;
        report.advanced = report.advanced || packet.place >= acknowledgedUpTo;
        acknowledgedUpTo = std::max(acknowledgedUpTo, packet.place + 1);
        deliveryRate.onDelivered(now, packet.bytes, packet.stamp);
    }
    if (acknowledgedUpTo > recoveryEnd && std::exchange(isRecovering, false))
        controller->onRecovered(stateAt(now));
}

void SendControl::onMarked(Time now, const SentPacket& largest)
{
    onCongestion(now, largest, CongestionSign::EcnMark);
}

void SendControl::onLost(Time now, const SentPacket& packet)
{
    forget(packet);
    if (packet.bytes == 0 || packet.isMtuProbe)
        return;
    report.lostBytes += packet.bytes;
    controller->onLost(stateAt(now), packet.bytes);
    onCongestion(now, packet, CongestionSign::Loss);
}

void SendControl::onCongestion(Time now, const SentPacket& packet, CongestionSign sign)
{
    if (packet.place < recoveryEnd)
        return;
    if (std::exchange(isRecovering, true))
        controller->onRecovered(stateAt(now));
    recoveryEnd = sentUpTo;
    controller->onCongestion(stateAt(now), sign);
}

void SendControl::onPersistentCongestion(Time now)
{
    controller->onTimeout(stateAt(now), !std::exchange(isRecovering, true));
    recoveryEnd = sentUpTo;
}

void SendControl::endAck(Time now)
{
    report.rate = deliveryRate.takeSample(roundTrip.least);
    report.mayBeDelayed = report.deliveredPackets == 1 && report.deliveredBytes < packetBytes / 2;
    controller->onAck(stateAt(now), report);
    if (controller->isHoldingBack())
        deliveryRate.onAppLimited(inFlight);
}

} // namespace tunnelsim::protocol::quic
