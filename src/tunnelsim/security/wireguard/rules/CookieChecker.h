#pragma once

#include "tunnelsim/protocol/Address.h"
#include "tunnelsim/protocol/Digest.h"
#include "tunnelsim/security/wireguard/rules/WireGuardMessage.h"

namespace tunnelsim::protocol::wireguard {

constexpr Duration COOKIE_LIFETIME = std::chrono::seconds(120);

/// A device that is under load spends no public-key operation on a handshake message until its source has shown that it
/// receives at its address (Donenfeld, section 5.4.7).
class CookieChecker {
  public:
    /// The device is under load while at least `loadThreshold` handshake messages wait, and for a second afterwards.
    CookieChecker(int loadThreshold, uint64_t secret) : loadThreshold(loadThreshold), secret(secret) {}

    /// The reply to send in place of taking the message in, if any. Without one, onHandled() must follow.
    std::optional<Message> check(Time now, const Message& handshake, Address source)
    {
        if (waiting >= loadThreshold)
            loadedUntil = now + std::chrono::seconds(1);
        if (now < loadedUntil && handshake.cookie != cookieFor(now, source)) {
            Message reply{Type::CookieReply, handshake.client, 0, handshake.sender};
            reply.cookie = cookieFor(now, source);
            return reply;
        }
        waiting++;
        return std::nullopt;
    }

    void onHandled() { waiting--; }

  private:
    uint64_t cookieFor(Time now, Address source)
    {
        if (now >= secretExpiresAt)
            secretExpiresAt = now + COOKIE_LIFETIME;
        return digest({secret, static_cast<uint64_t>(secretExpiresAt.count()), source.packed()});
    }

    int loadThreshold;
    uint64_t secret;
    int waiting = 0;
    Time loadedUntil{};
    Time secretExpiresAt{};
};

} // namespace tunnelsim::protocol::wireguard
