#pragma once

#include "tunnelsim/security/dtls/rules/AckedFlight.h"
#include "tunnelsim/security/dtls/rules/DtlsHandshake.h"

namespace tunnelsim::protocol::dtls {

/// The one handshake of a DTLS 1.3 session, and the tickets and key updates after it (RFC 9147, sections 5 to 8).
class Handshake13 : public Handshake {
  public:
    Handshake13(Role role, const Settings& settings, const HandshakeFields& own, RecordLayer& records, Time now)
        : Handshake(role, settings, own, records, now), ackDelay(settings.timer.initial / 4)
    {
    }

    void receive(Time now, const Record& record) override;
    void onUnreadable() override;
    void onTime(Time now) override;
    void repeat() override;
    void updateKeys(Time now) override;
    std::vector<Datagram> takeDatagrams(Time now, int datagramBytes) override;
    std::optional<Record> takeAck(int datagramBytes) override;
    Time deadline() const override { return std::min(timer.deadline(), ackAt); }

    bool owns(const Record& /*record*/) const override { return true; }
    bool isAhead(const Record& record) const override { return record.epoch > records.readEpoch; }

  private:
    static constexpr int HANDSHAKE_EPOCH = 2;
    static constexpr int FIRST_DATA_EPOCH = 3;

    void sendFlight(Time now, const std::vector<Content>& contents) override;
    bool onMessage(Time now, Content content, const HandshakeFields& fields) override;
    void onComplete(Time now) override;

    void onRetryRequest(Time now, const HandshakeFields& request);
    void onFlightRecord(Time now, const Record& record, bool followsGap);
    void onLaterMessage(Time now, const Record& record);
    void onAck(Time now, const Record& ack);
    void onFlightAcknowledged(Time now);
    void sendKeyUpdateIfDue(Time now);

    Duration ackDelay;
    AckedFlight flight;
    bool flightIsKeyUpdate = false;
    /// A KeyUpdate that waits for its turn, with whether it asks for the peer's.
    std::optional<bool> dueKeyUpdate;
    bool hasRetried = false;

    /// The peer's messages below this belong to flights that have been answered.
    int peerFlightStart = 0;
    int peerMessages = 0;
    RecordNumber latestRecord{0, -1};
    std::vector<RecordNumber> toAcknowledge;
    bool ackIsDue = false;
    bool hasReportedGap = false;
    /// Since the timer last expired.
    bool hasMissedServerHello = false;
    Time ackAt = Time::max();
};

} // namespace tunnelsim::protocol::dtls
