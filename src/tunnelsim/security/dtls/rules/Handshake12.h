#pragma once

#include "tunnelsim/security/dtls/rules/DtlsHandshake.h"

namespace tunnelsim::protocol::dtls {

/// It begins in an epoch and ends in the next, and repeats whole flights (RFC 6347, section 4.2.4).
class Handshake12 : public Handshake {
  public:
    Handshake12(Role role, const Settings& settings, const HandshakeFields& own, RecordLayer& records, Time now)
        : Handshake(role, settings, own, records, now), epoch(records.writeEpoch),
          acceptedEpochs(settings.acceptedEpochs)
    {
    }

    void receive(Time now, const Record& record) override;
    void onTime(Time now) override;
    void repeat() override { flightIsDue = !isComplete(); }
    void requestHello(Time now) override { sendFlight(now, {Content::HelloRequest}); }
    std::vector<Datagram> takeDatagrams(Time now, int datagramBytes) override;

    bool owns(const Record& record) const override
    {
        return record.epoch - (record.content == Content::Finished) == epoch;
    }
    // The new keys are not to be trusted before the Finished, and only the Finished can be read under them.
    bool isAhead(const Record& record) const override { return record.epoch == epoch + 1 && !owns(record); }

  private:
    void sendFlight(Time now, const std::vector<Content>& contents) override;
    bool onMessage(Time now, Content content, const HandshakeFields& fields) override;
    void onComplete(Time now) override;
    void onCookie(Time now, const Fragment& request);

    int epoch;
    int acceptedEpochs;
    std::vector<Message> flight;
};

} // namespace tunnelsim::protocol::dtls
