#pragma once

#include "tunnelsim/security/dtls/rules/DtlsRecord.h"

namespace tunnelsim::protocol::dtls {

/// Verifies the peer's new address by a heartbeat whose payload holds all the state (Seggelmann, section 7.4.3). So any
/// number may be under way, and forged sources cannot keep a real one waiting.
class AddressVerifier {
  public:
    explicit AddressVerifier(uint64_t secret) : secret(secret) {}

    HeartbeatPayload challenge(Time now, Address address) const
    {
        return {digest({secret, address.packed(), static_cast<uint64_t>(now.count())}), address, now};
    }

    /// Whether a response shows that the peer receives at its address. Not even the peer can make one up, and a
    /// late one does not undo a later move.
    bool verifies(const Record& response)
    {
        const HeartbeatPayload& echoed = response.heartbeat.payload;
        if (!echoed.address || echoed.sentAt < latest ||
            echoed.number != challenge(echoed.sentAt, *echoed.address).number)
            return false;
        latest = echoed.sentAt;
        latestResponse = response.number();
        return true;
    }

    /// A record that left before the last verification, over a slow path that still works, must not lure the session
    /// back there.
    bool isStraggler(const Record& record) const { return record.number() < latestResponse; }

  private:
    uint64_t secret;
    Time latest{};
    RecordNumber latestResponse{};
};

} // namespace tunnelsim::protocol::dtls
