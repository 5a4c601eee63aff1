#pragma once

#include "tunnelsim/protocol/Role.h"
#include "tunnelsim/security/ssh/rules/SshAlgorithms.h"
#include "tunnelsim/security/ssh/rules/SshSequence.h"

namespace tunnelsim::protocol::ssh {

struct TransportSettings {
    PacketFormat format;
    const KeyExchange *keyExchange = &findKeyExchange("curve25519-sha256");
    const Key *hostKey = &findKey("ed25519");
    const Key *userKey = &findKey("ed25519");
    /// New keys are due after this many bytes in either direction.
    int64_t rekeyBytes = int64_t{1} << 30;

    /// What both ends must agree on.
    std::string proposal() const;
};

/// One end of SSH's transport layer (RFC 4253) and public-key authentication (RFC 4252).
///
/// If packets can be reordered, it waits until all that it has sent is acknowledged: before a KEXINIT, after a
/// NEWKEYS, and before a DISCONNECT (Seggelmann, section 8.2.2).
class Transport {
  public:
    Transport(Role role, const TransportSettings& settings);

    /// Returns whether the packet is for the connection protocol.
    bool receive(const Packet& packet);
    /// The carrier has nothing unacknowledged, and takeOutput() is empty.
    void onSenderDry();
    void rekey();
    /// A KEXINIT that comes before the last exchange has drained waits for this call, so that some data leaves between
    /// the two. Returns whether there was one.
    bool answerWaitingKexInit();
    void disconnect();
    std::vector<Packet> takeOutput();
    /// The public-key operations that this end has made since the last call, by their names in a CPU profile.
    std::vector<std::string> takeOperations();

    /// Whether seal() may be called: after authentication, and outside key exchanges.
    bool isOpen() const { return authenticated && phase == Phase::Keyed; }
    /// Makes the packet for a message of the connection protocol.
    Packet seal(const Message& message);

    /// For display: what it is doing, or else its cipher.
    const char *phaseName() const;
    bool isDisconnected() const { return phase == Phase::Disconnected; }
    const std::string& failure() const { return failureReason; }

  private:
    enum class Phase { Versions, DrainingToRekey, Exchanging, DrainingNewKeys, Keyed, DrainingToEnd, Disconnected };

    void onKeyExchange(Type type);
    void spend(const std::vector<std::string>& more) { operations.insert(operations.end(), more.begin(), more.end()); }
    void onAuthentication(Type type);
    void drainThen(Phase draining);
    void sendDhInitIfDue();
    void send(Type type, int64_t payloadBytes);
    Packet pack(const Message& message);

    Role role;
    TransportSettings settings;
    /// Until this end's first NEWKEYS, no cipher and no MAC.
    PacketFormat format;
    bool hasKeys = false;
    Numbering numbering;
    OrderCheck orderCheck;
    std::vector<Packet> output;
    std::vector<std::string> operations;

    Phase phase = Phase::Versions;
    /// From the peer's KEXINIT to its NEWKEYS.
    bool peerIsExchanging = false;
    bool authenticated = false;
    bool wantsToDisconnect = false;
    int authenticationRequests = 0;
    int64_t bytesSent = 0;
    int64_t bytesReceived = 0;
    std::string failureReason;
};

} // namespace tunnelsim::protocol::ssh
