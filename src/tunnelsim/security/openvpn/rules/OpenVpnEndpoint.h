#pragma once

#include "tunnelsim/protocol/ReplayWindow.h"
#include "tunnelsim/security/openvpn/rules/KeyNegotiation.h"
#include "tunnelsim/security/openvpn/rules/OpenVpnFragments.h"

namespace tunnelsim::protocol::openvpn {

/// One end of an OpenVPN session: its keys and their renewal, the data channel, and the keep-alive.
class Endpoint {
  public:
    enum class Arrival {
        Control,
        /// A data packet that is a replay, or whose key this end does not hold.
        Dropped,
        /// The frame still lacks other parts.
        Part,
        Frame
    };
    enum class Failure { None, HandshakeTimeout, RenegotiationTimeout, Silence };

    /// A client sends its reset.
    Endpoint(Role role, const Settings& settings, Time now);

    Arrival receive(const Packet& packet, Time now);
    /// The packets for a frame. There are none while it has no key.
    std::vector<Packet> protect(Opcode opcode, int frameBytes, Time now);
    /// What --explicit-exit-notify sends.
    std::vector<Packet> exitNotice(Time now);
    /// The control packets and pings that are due. Call it after a control packet and at deadline().
    std::vector<Packet> poll(Time now);
    std::vector<KeyNegotiation::Handled> takeHandled() { return negotiation.takeHandled(); }
    /// How long a renegotiation took, if one has ended since the last call.
    std::optional<Duration> takeRenegotiation() { return std::exchange(renegotiationTook, std::nullopt); }
    /// Data moves it forward only as far as keyWornAt().
    Time deadline() const;
    /// When it will renew its key because of the data that has passed.
    Time keyWornAt() const { return wornAt; }

    bool isEstablished() const { return established; }
    bool peerHasLeft() const { return peerLeft; }
    Failure failure() const { return failed; }
    std::string phase() const { return negotiation.phase(); }
    std::string disagreement() const { return negotiation.disagreement(); }

  private:
    struct Key {
        int64_t number;
        Time madeAt;
        /// Until then a sender prefers the key before it.
        Time preferredAt;
        Time expiresAt = Time::max();
        ReplayWindow replayWindow{64};
        int64_t packetsSent = 0;
        /// Of both directions.
        int64_t packets = 0;
        int64_t bytes = 0;
    };

    void onControlPacket(const Packet& packet, Time now);
    void takeNewKey(Time now);
    void renegotiate(int64_t key, bool begins, Time now);
    void dropExpiredKey(Time now);
    Key *keyToSendWith(Time now);
    void count(Key& key, const Packet& packet, Time now);
    Time nextLookAtLimits(Time now) const;
    Time renegotiatesAt() const;
    Time pingsAt() const;
    Time restartsAt() const;

    Role role;
    Settings settings;
    /// Of the newest key.
    KeyNegotiation negotiation;
    /// What that negotiation has made, once it is done.
    std::optional<Key> current;
    /// The key before it, during the transition window.
    std::optional<Key> old;
    Fragments fragments;
    int64_t framesCut = 0;
    Time sentAt;
    Time heardAt;
    Time controlActiveAt;
    Time dataActiveAt;
    bool renewalAwaitsData = false;
    /// The negotiation follows one that has failed.
    bool isRetrying = false;
    Time wornAt = Time::max();
    std::optional<Duration> renegotiationTook;
    bool established = false;
    bool peerLeft = false;
    Failure failed = Failure::None;
};

} // namespace tunnelsim::protocol::openvpn
