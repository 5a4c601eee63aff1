#pragma once

#include "tunnelsim/congestion/CongestionController.h"
#include "tunnelsim/security/quic/rules/QuicPacket.h"
#include "tunnelsim/security/quic/rules/TokenPacer.h"

namespace tunnelsim::protocol::quic {

/// What a sender keeps of a packet until it is acknowledged or lost.
struct SentPacket {
    int64_t number = 0;
    /// Among the packets of all spaces.
    int64_t place = 0;
    Time sentAt{};
    /// 0 unless it counts as in flight.
    int bytes = 0;
    bool isMtuProbe = false;
    /// The largest that its own ACK named.
    int64_t acknowledges = -1;
    /// Those that are to be sent again if it is lost.
    std::vector<Frame> frames{};
    DeliveryRate::Stamp stamp{};
    bool isSettled = false;
};

/// What a path allows to be sent: its round trip, its controller and its pacing (RFC 9002, section 7). A connection
/// that moves gets a new one.
class SendControl {
  public:
    /// An empty factory makes quic-go's controller.
    SendControl(Time now, const ControllerFactory& factory, int packetBytes, std::function<int(int)> randomBelow);

    bool hasWindow() const { return inFlight == 0 || inFlight < controller->window(); }
    bool isPaced(Time now) const { return !pacer.allows(now, rate(), packetBytes); }
    Time nextDeparture() const { return pacer.nextDeparture(rate(), packetBytes); }

    /// Gives the packet its place and its stamp. `wireBytes` counts for pacing even if it elicits no ACK.
    void onSent(Time now, SentPacket& packet, int wireBytes);
    /// The sender can send no more for now.
    void onPause(Time now, bool hasData);
    void setPacketBytes(int bytes);

    // An ACK causes these calls, in this order. A timer causes only onLost().
    void beginAck(Time now, const std::vector<SentPacket>& arrived, std::optional<Duration> rtt);
    void onMarked(Time now, const SentPacket& largest);
    void onLost(Time now, const SentPacket& packet);
    void onPersistentCongestion(Time now);
    void endAck(Time now);

    /// It is no longer in flight, which is no sign of congestion.
    void forget(const SentPacket& packet) { inFlight -= packet.bytes; }

    int64_t window() const { return controller->window(); }
    int64_t inFlightBytes() const { return inFlight; }
    int64_t progress() const { return acknowledgedUpTo; }

    RoundTrip roundTrip;

  private:
    SenderState stateAt(Time now) const;
    double rate() const;
    void onCongestion(Time now, const SentPacket& packet, CongestionSign sign);

    std::unique_ptr<CongestionController> controller;
    int packetBytes;
    TokenPacer pacer;
    DeliveryRate deliveryRate;
    AckReport report;
    int64_t inFlight = 0;
    int64_t sentUpTo = 0;
    int64_t acknowledgedUpTo = 0;
    /// The loss of a packet below this belongs to congestion that has been answered.
    int64_t recoveryEnd = 0;
    bool isRecovering = false;
    bool hasSentSincePause = false;
    Time lastSentAt;
};

} // namespace tunnelsim::protocol::quic
