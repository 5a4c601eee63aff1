#pragma once

#include "tunnelsim/protocol/PacketCrypto.h"

#include <cstdint>
#include <set>

namespace tunnelsim::protocol {

/// SCTP's chunks, as far as their protection differs.
enum class ChunkKind {
    /// Those of the handshake, and SHUTDOWN COMPLETE. They come before the keys or after them.
    Keyless,
    Data,
    ForwardTsn,
    Control,
};

/// Which chunks of an association are authenticated and which are encrypted, and what that adds to a packet.
struct ChunkProtection {
    enum class Scope {
        None,
        /// DATA, except that of `clearStreams`.
        Flagged,
        /// DATA and FORWARD-TSN.
        Data,
        All,
    };

    /// AUTH and the encryption chunk as a carrier has them alone, with keys from the start.
    static ChunkProtection ofData(bool authenticates, const PacketCipher& cipher);
    /// Seggelmann, section 5.4.3. Throws std::invalid_argument for a level outside 0 to 3.
    static ChunkProtection ofSecureSctp(int level, const PacketCipher& cipher, std::set<int> clearStreams);
    /// Section 5.4.4. The cipher works above SCTP, so here it is only part of what the ends must agree on.
    static ChunkProtection ofSecureSocket(const PacketCipher& cipher);

    bool isOn() const { return authenticated != Scope::None || encrypted != Scope::None; }
    bool authenticates(ChunkKind kind) const;
    /// `stream` is that of a DATA chunk, and `key` the number of the key under which its packet leaves.
    bool encrypts(ChunkKind kind, int stream, int key) const;
    /// To one packet. All its encrypted chunks share one encryption chunk.
    int addedBytes(bool isAuthenticated, int encryptedBytes) const;
    int mostAddedBytes() const;

    Scope authenticated = Scope::None;
    Scope encrypted = Scope::None;
    const PacketCipher *cipher = &findPacketCipher("none");
    std::set<int> clearStreams;
    /// Whether a handshake inside the association must bring key 1 before anything can be encrypted.
    bool awaitsKey = false;
    /// What both ends must agree on.
    std::string description = "no AUTH and encryption = none";
};

/// A message that Secure Socket SCTP has encrypted. It has no header and no MAC, for which SCTP's own serve.
int64_t secureSocketBytes(const PacketCipher& cipher, int64_t plaintextBytes);

} // namespace tunnelsim::protocol
