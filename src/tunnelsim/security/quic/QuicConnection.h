#pragma once

#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/IDatagrams.h"
#include "tunnelsim/contract/LayerConnection.h"
#include "tunnelsim/security/quic/rules/QuicEndpoint.h"
#include "tunnelsim/security/tls/shared/TlsWork.h"

namespace tunnelsim {

namespace quic = protocol::quic;

class Quic;

/// Drives an Endpoint, and is the connection of the layer above. A subclass says whether that gets datagrams or
/// streams.
class QuicConnection : public LayerConnection {
  public:
    /// A client's.
    void start(IListener& listener);

    SenderState senderState() const override;
    void setReceiving(bool enabled) override;

    void followRoute();
    /// QUIC does not act on ICMP. The report only explains a handshake that fails.
    void noteReportedMtu(protocol::Address peer, int mtu);

    // Each of these may delete the connection.
    void receive(const quic::Datagram& datagram, protocol::Address source, Ecn ecn);
    void end(const std::string& reason);

  protected:
    QuicConnection(Quic& module, protocol::Role role, protocol::Address peer, uint64_t identifier);

    /// Takes what has arrived, and makes the callbacks that are due.
    virtual void tellAbove() = 0;

    void discard() override;
    void deliverRest() override { tellAbove(); }
    /// Gives the connection to the layer above, or aborts it if that layer refuses it.
    void open();
    /// Sends what can be sent. It makes no callback.
    void transmit();
    void updateSoon() { updateTimer.setNoLaterThan(simTime()); }

    Quic& module;
    const protocol::Role role;
    std::optional<LocalRoute> route;
    quic::Endpoint endpoint;

  private:
    void update();
    void record(const quic::Event& event);
    std::string phase() const;
    std::string explainedFailure() const;

    uint64_t identifier;
    TlsWork tlsWork;
    Timer updateTimer;
    int64_t toldPacketBytes = 0;
    int64_t timeouts = 0;
    int64_t retransmissions = 0;
    std::optional<int> reportedMtu;
};

} // namespace tunnelsim
