#pragma once

#include "tunnelsim/protocol/Digest.h"
#include "tunnelsim/security/quic/rules/QuicPacket.h"
#include "tunnelsim/security/quic/rules/RoundTrip.h"

namespace tunnelsim::protocol::quic {

/// A server's check of the address that its client's packets have begun to come from (RFC 9000, sections 8.2 and 9.3).
class PathValidator {
  public:
    PathValidator(Time now, Address address, uint64_t secret) : address(address), noticedAt(now), secret(secret) {}

    void onReceived(int bytes) { allowance += 3 * int64_t{bytes}; }

    /// A challenge's token and the size of its datagram, if one is due. The wait between two doubles.
    std::optional<std::pair<int64_t, int>> takeChallenge(Time now)
    {
        constexpr int LEAST_BYTES = 32;
        constexpr int MOST_DOUBLINGS = 9;
        if (validated || now < nextChallengeAt || allowance < LEAST_BYTES)
            return std::nullopt;
        nextChallengeAt = now + RoundTrip::FIRST_GUESS * (1 << std::min(challenges++, MOST_DOUBLINGS));
        const auto bytes = static_cast<int>(std::min<int64_t>(allowance, LEAST_DATAGRAM));
        allowance -= bytes;
        return std::pair(token(), bytes);
    }

    void onResponse(int64_t echoed) { validated = validated || echoed == token(); }
    bool isValidated() const { return validated; }

    Address address;
    Time noticedAt;

  private:
    int64_t token() const
    {
        return static_cast<int64_t>(digest({secret, address.packed(), static_cast<uint64_t>(noticedAt.count())}));
    }

    uint64_t secret;
    int64_t allowance = 0;
    int challenges = 0;
    Time nextChallengeAt{};
    bool validated = false;
};

} // namespace tunnelsim::protocol::quic
