#include "tunnelsim/protocol/sctp/ChunkProtection.h"

#include <stdexcept>

namespace tunnelsim::protocol {

namespace {
using Scope = ChunkProtection::Scope;

/// RFC 4895, section 5.1: a chunk header, and the numbers of a key and an algorithm.
constexpr int CHUNK_FIELDS = 8;
constexpr int HMAC_SHA1_BYTES = 20;
constexpr int CHUNK_ALIGNMENT = 4;

bool covers(Scope scope, ChunkKind kind)
{
    switch (kind) {
    case ChunkKind::Data: return scope != Scope::None;
    case ChunkKind::ForwardTsn: return scope == Scope::Data || scope == Scope::All;
    case ChunkKind::Control: return scope == Scope::All;
    default: return false;
    }
}
} // namespace

ChunkProtection ChunkProtection::ofData(bool authenticates, const PacketCipher& cipher)
{
    ChunkProtection protection;
    protection.authenticated = authenticates ? Scope::Data : Scope::None;
    protection.encrypted = cipher.ivBytes > 0 ? Scope::Data : Scope::None;
    protection.cipher = &cipher;
    protection.description = (authenticates ? "AUTH" : "no AUTH") + std::string(" and encryption = ") + cipher.name;
    return protection;
}

ChunkProtection ChunkProtection::ofSecureSctp(int level, const PacketCipher& cipher, std::set<int> clearStreams)
{
    if (level < 0 || level > 3)
        throw std::invalid_argument("Secure SCTP has the levels 0 to 3");
    ChunkProtection protection;
    if (level == 0)
        return protection;
    protection.authenticated = Scope::All;
    protection.awaitsKey = true;
    protection.description = "Secure SCTP at level " + std::to_string(level);
    if (level == 1)
        return protection;
    protection.encrypted = level == 2 ? Scope::Flagged : Scope::All;
    protection.cipher = &cipher;
    protection.clearStreams = std::move(clearStreams);
    protection.description += std::string(" with ") + cipher.name;
    return protection;
}

ChunkProtection ChunkProtection::ofSecureSocket(const PacketCipher& cipher)
{
    ChunkProtection protection;
    protection.authenticated = Scope::All;
    protection.awaitsKey = true;
    protection.description = std::string("Secure Socket SCTP with ") + cipher.name;
    return protection;
}

bool ChunkProtection::authenticates(ChunkKind kind) const
{
    return covers(authenticated, kind);
}

bool ChunkProtection::encrypts(ChunkKind kind, int stream, int key) const
{
    const bool isExempt = encrypted == Scope::Flagged && clearStreams.count(stream) > 0;
    return covers(encrypted, kind) && !isExempt && (key > 0 || !awaitsKey);
}

int ChunkProtection::addedBytes(bool isAuthenticated, int encryptedBytes) const
{
    const int padding = roundUp(encryptedBytes, cipher->blockBytes) - encryptedBytes;
    return (isAuthenticated ? CHUNK_FIELDS + HMAC_SHA1_BYTES : 0) +
           (encryptedBytes > 0 ? CHUNK_FIELDS + cipher->ivBytes + cipher->tagBytes + padding : 0);
}

int ChunkProtection::mostAddedBytes() const
{
    return addedBytes(authenticated != Scope::None, encrypted != Scope::None ? CHUNK_ALIGNMENT : 0);
}

int64_t secureSocketBytes(const PacketCipher& cipher, int64_t plaintextBytes)
{
    // Padding gives its own length, so a block cipher adds at least one byte.
    const int64_t padding = cipher.blockBytes > 1 ? cipher.blockBytes - plaintextBytes % cipher.blockBytes : 0;
    return cipher.ivBytes + plaintextBytes + padding + cipher.tagBytes;
}

} // namespace tunnelsim::protocol
