#pragma once

#include "tunnelsim/protocol/ReplayWindow.h"
#include "tunnelsim/security/openvpn/rules/ControlChannel.h"

#include <optional>

namespace tunnelsim::protocol::openvpn {

struct Settings {
    TlsSettings tls;
    PacketCrypto crypto;
    Duration initialTimeout = std::chrono::seconds(2);
    Duration handshakeWindow = std::chrono::seconds(60);
    IpVersion ipVersion = IpVersion::V4;
};

/// One end of an OpenVPN session: the resets, TLS and the exchange of keys on the control channel, and then data.
class Endpoint {
  public:
    /// A TLS record that was made or taken in, for whoever counts the work.
    struct Handled {
        Record record;
        bool isOwn;
    };

    /// A client sends its reset.
    Endpoint(Role role, const Settings& settings, Time now);

    /// Returns whether the packet holds data for the layer above.
    bool receive(const Packet& packet);
    /// The packet for so much data, once it is established.
    Packet protect(int payloadBytes);
    /// What --explicit-exit-notify sends.
    Packet exitNotice();
    /// The control packets that are due. Call it after receive() and at deadline().
    std::vector<Packet> poll(Time now);
    std::vector<Handled> takeHandled() { return std::exchange(handled, {}); }
    Time deadline() const;

    bool isEstablished() const { return established; }
    std::string phase() const { return !tls ? "awaits a reset" : tls->isEstablished() ? "awaits keys" : tls->phase(); }
    bool peerHasLeft() const { return peerLeft; }
    bool hasTimedOut() const { return timedOut; }
    /// Why the two ends' TLS cannot agree; empty if it can.
    std::string disagreement() const { return tls ? tls->failure() : ""; }

  private:
    void onRecord(const Record& record);
    void sendTicketStubs();
    void send(const std::vector<Record>& records);

    Role role;
    Settings settings;
    ControlChannel control;
    /// From the peer's reset on.
    std::optional<TlsEndpoint> tls;
    Time givesUpAt;
    std::vector<Handled> handled;
    ReplayWindow replayWindow{64};
    int64_t dataPacketsSent = 0;
    bool keysSent = false;
    bool established = false;
    bool peerLeft = false;
    bool timedOut = false;
};

} // namespace tunnelsim::protocol::openvpn
