#pragma once

#include "tunnelsim/security/dtls/rules/DtlsRecord.h"

#include <utility>

namespace tunnelsim::protocol::dtls {

/// The basic return routability check of RFC 9853. It follows one new address at a time.
class PathCheck {
  public:
    /// A type and a cookie.
    static constexpr int MESSAGE_BYTES = 1 + 8;

    explicit PathCheck(uint64_t secret) : secret(secret) {}

    /// Only a record that is newer than all before it can tell of a move (RFC 9146, section 6).
    bool takeIfNewest(const Record& record)
    {
        return std::exchange(newest, std::max(newest, record.number())) < record.number();
    }

    /// The cookie to send to this address, unless one is on its way there.
    std::optional<uint64_t> challenge(Time now, Address address)
    {
        if (isPending(now) && pending->address == address)
            return std::nullopt;
        pending = {address, digest({secret, address.packed(), static_cast<uint64_t>(now.count())}), now};
        timeouts++;
        return pending->cookie;
    }

    /// The check's round trip, if this is the response that it awaits.
    std::optional<Duration> verify(Time now, const Record& response, Address source)
    {
        if (!isPending(now) || pending->address != source || pending->cookie != response.pathCookie)
            return std::nullopt;
        timeouts = 0;
        return now - std::exchange(pending, std::nullopt)->sentAt;
    }

  private:
    struct Challenge {
        Address address;
        uint64_t cookie;
        Time sentAt;
    };

    // The RFC's second is for a path of unknown delay. It doubles, or a slower path could never be verified.
    bool isPending(Time now) const
    {
        return pending && now - pending->sentAt < std::chrono::seconds(1 << std::clamp(timeouts - 1, 0, 3));
    }

    uint64_t secret;
    RecordNumber newest{};
    std::optional<Challenge> pending;
    /// Challenges since the last one that was answered.
    int timeouts = 0;
};

} // namespace tunnelsim::protocol::dtls
