#pragma once

#include "tunnelsim/security/openvpn/rules/ControlChannel.h"

#include <optional>

namespace tunnelsim::protocol::openvpn {

/// One end of the handshake for one key: the resets, TLS and the exchange of keys, on a control channel of its own.
class KeyNegotiation {
  public:
    /// A TLS record that was made or taken in, for whoever counts the work.
    struct Handled {
        Record record;
        bool isOwn;
    };

    /// The end that begins sends its reset at once, and the other when it has got that one.
    KeyNegotiation(Role role, const Settings& settings, int64_t key, bool begins, Time now);

    void receive(const Packet& packet);
    std::vector<Packet> poll(Time now);
    std::vector<Handled> takeHandled() { return std::exchange(handled, {}); }
    Time deadline() const;

    int64_t key() const { return keyNumber; }
    Time startedAt() const { return start; }
    bool isDone() const { return done; }
    bool hasTimedOut() const { return timedOut; }
    std::string phase() const { return !tls ? "awaits a reset" : tls->isEstablished() ? "awaits keys" : tls->phase(); }
    /// Why the two ends' TLS cannot agree; empty if it can.
    std::string disagreement() const { return tls ? tls->failure() : ""; }

  private:
    void onRecord(const Record& record);
    void sendWhatIsDue();
    void sendTicketStubs();
    void send(const std::vector<Record>& records);

    Role role;
    TlsSettings settings;
    int64_t keyNumber;
    ControlChannel control;
    /// From the end of the resets on.
    std::optional<TlsEndpoint> tls;
    Time start;
    Time givesUpAt;
    std::vector<Handled> handled;
    bool resetSent;
    bool resetReceived = false;
    bool keysSent = false;
    bool keysReceived = false;
    bool done = false;
    bool timedOut = false;
};

} // namespace tunnelsim::protocol::openvpn
