#pragma once

#include "tunnelsim/carrier/sctp/SctpOptions.h"
#include "tunnelsim/contract/IConnection.h"
#include "tunnelsim/contract/Work.h"

#include <inet/common/packet/Packet.h>

namespace tunnelsim {

/// What the kernel does to an association's packets: AUTH (RFC 4895), for which INET has no keys, and the encryption
/// chunk of Secure SCTP and of Seggelmann's section 8.2.2.2. Their bytes follow INET's chunks, where the real ones
/// would go before or around them.
class PacketProtection {
  public:
    explicit PacketProtection(const SctpOptions& options);

    /// What protected chunks pass, by the names in a CPU profile.
    static Algorithms encryptionOf(const protocol::ChunkProtection& rules);
    static Algorithms authenticationOf(const protocol::ChunkProtection& rules);

    /// The most that it adds to a packet.
    int reservedBytes() const { return rules.mostAddedBytes(); }
    void protect(Packet& packet) const;
    /// Returns false for a packet that must be dropped.
    bool admit(const Packet& packet, const L3Address& source);
    void setKeys(const AuthenticationKeys& newKeys);

  private:
    bool hasAuth() const { return !authentication.empty(); }
    void compute(int chunkBytes, int encryptedBytes) const;

    const SctpOptions& options;
    const protocol::ChunkProtection& rules;
    AuthenticationKeys keys;
    /// Until then the peer may still wait for the handshake's last message, which its SACKs must be able to release.
    bool peerHasKey;
    Algorithms encryption;
    Algorithms authentication;
    Work kernel;
};

} // namespace tunnelsim
