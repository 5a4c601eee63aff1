#pragma once

#include "tunnelsim/protocol/ReplayWindow.h"
#include "tunnelsim/security/wireguard/rules/WireGuardMessage.h"

#include <deque>
#include <functional>
#include <utility>

namespace tunnelsim::protocol::wireguard {

struct Event {
    enum class Kind {
        HandshakeDone, ///< with the time since its first message
        Retried,
        GaveUp,
        Dropped, ///< a packet that waited for keys
    };

    Kind kind;
    Duration duration{};
};

/// What one end keeps about the other: its sessions, and the timers that renew them (Donenfeld, "WireGuard: Next
/// Generation Kernel Network Tunnel", sections 5.4 and 6). Either end may initiate. After each call the owner takes
/// what has come of it, and calls onTime() at deadline().
class Peer {
  public:
    /// `persistentKeepAlive` is Duration::max() for none.
    Peer(uint64_t client, Duration persistentKeepAlive, std::function<uint64_t()> randomBits)
        : client(client), persistentKeepAlive(persistentKeepAlive), randomBits(std::move(randomBits))
    {
    }

    /// Without a session, the packet waits and a handshake begins. `bytes` includes the padding.
    void send(Time now, int bytes, std::any data);
    void sendKeepAlive(Time now);
    /// Returns whether the message shows where the peer is. If such a one has data, that is for the layer above.
    bool receive(Time now, const Message& message);
    void onTime(Time now);

    std::vector<Message> takeMessages() { return std::exchange(messages, {}); }
    std::vector<Event> takeEvents() { return std::exchange(events, {}); }
    Time deadline() const { return std::min({retryAt, keepAliveAt, newHandshakeAt, eraseKeysAt, persistentAt}); }

    bool hasSession(Time now) const { return current && !current->hasExpired(now); }
    bool isShakingHands() const { return retryAt != Time::max(); }
    Time sessionStart() const { return current->madeAt; }

  private:
    static constexpr int REPLAY_WINDOW = 8128;

    struct Session {
        uint32_t ownIndex;
        uint32_t peerIndex;
        bool isInitiator;
        Time madeAt;
        int64_t sent = 0;
        ReplayWindow received{REPLAY_WINDOW};

        bool hasExpired(Time now) const;
    };

    void initiate(Time now);
    void sendInitiation(Time now);
    void sendHandshake(Time now, Message message);
    void sendStaged(Time now);
    void retry(Time now);
    bool onInitiation(Time now, const Message& initiation);
    bool onResponse(Time now, const Message& response);
    bool onData(Time now, const Message& data);
    void onHandshakeDone(Time now);
    void dropStaged(size_t keep);
    void noteSent(Time now);
    Duration jitter();

    uint64_t client;
    Duration persistentKeepAlive;
    std::function<uint64_t()> randomBits;

    std::optional<Session> previous;
    std::optional<Session> current;
    /// A responder does not send with it until the initiator has.
    std::optional<Session> next;
    std::deque<Message> staged;

    /// Of the last handshake message that this end sent.
    uint32_t handshakeIndex = 0;
    bool awaitsResponse = false;
    Time nextInitiationAt{};
    Time handshakeStart{};
    Time latestTimestamp = Time::min();
    int retries = 0;
    bool hasRenewedLate = false;
    std::optional<uint64_t> cookie;
    Time cookieExpiresAt{};

    Time retryAt = Time::max();
    Time keepAliveAt = Time::max();
    Time newHandshakeAt = Time::max();
    Time eraseKeysAt = Time::max();
    Time persistentAt = Time::max();
    bool needsAnotherKeepAlive = false;

    std::vector<Message> messages;
    std::vector<Event> events;
};

} // namespace tunnelsim::protocol::wireguard
