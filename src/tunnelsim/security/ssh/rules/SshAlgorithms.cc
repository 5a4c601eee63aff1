#include "tunnelsim/security/ssh/rules/SshAlgorithms.h"

#include <stdexcept>

namespace tunnelsim::protocol::ssh {

namespace {
constexpr Cipher CIPHERS[] = {
    {"chacha20-poly1305@openssh.com", 8, 16, 8, "chacha20-poly1305"},
    {"aes128-gcm@openssh.com", 16, 16, 12, "aes-128-gcm"},
    {"aes256-gcm@openssh.com", 16, 16, 12, "aes-256-gcm"},
    {"aes128-ctr", 16, 0, 16, "aes-128-ctr"},
    {"aes192-ctr", 16, 0, 16, "aes-192-ctr"},
    {"aes256-ctr", 16, 0, 16, "aes-256-ctr"},
    {"aes128-cbc", 16, 0, 16, "aes-128-cbc"},
    {"aes192-cbc", 16, 0, 16, "aes-192-cbc"},
    {"aes256-cbc", 16, 0, 16, "aes-256-cbc"},
    {"3des-cbc", 8, 0, 8, "des-ede3-cbc"},
    {"none", 8, 0, 0, ""},
};

constexpr Mac MACS[] = {
    {"hmac-md5", 16, false, "hmac-md5"},
    {"hmac-sha1", 20, false, "hmac-sha1"},
    {"hmac-sha2-256", 32, false, "hmac-sha256"},
    {"hmac-sha2-512", 64, false, "hmac-sha512"},
    {"umac-64@openssh.com", 8, false, "umac-64"},
    {"umac-128@openssh.com", 16, false, "umac-128"},
    {"hmac-sha1-etm@openssh.com", 20, true, "hmac-sha1"},
    {"hmac-sha2-256-etm@openssh.com", 32, true, "hmac-sha256"},
    {"hmac-sha2-512-etm@openssh.com", 64, true, "hmac-sha512"},
    {"umac-64-etm@openssh.com", 8, true, "umac-64"},
    {"umac-128-etm@openssh.com", 16, true, "umac-128"},
    {"none", 0, false, ""},
};

constexpr KeyExchange KEY_EXCHANGES[] = {
    {"curve25519-sha256", 32, 32, "x25519"},
    {"ecdh-sha2-nistp256", 65, 65, "ecdh-p256"},
    {"diffie-hellman-group14-sha256", 256, 256, "ffdh-2048"},
    // OpenSSL has no sntrup761, so no CPU profile can be calibrated for it. OpenSSH 9.2's was timed against X25519.
    {"sntrup761x25519-sha512@openssh.com", 1190, 1071, "x25519", 1400, 200, 620},
    {"mlkem768x25519-sha256", 1216, 1120, "x25519", 1, 2, 1, "ml-kem-768"},
    {"mlkem768nistp256-sha256", 1249, 1153, "ecdh-p256", 1, 2, 1, "ml-kem-768"},
    {"mlkem768-sha256", 1184, 1088, "", 0, 0, 0, "ml-kem-768"},
    {"mlkem1024-sha384", 1568, 1568, "", 0, 0, 0, "ml-kem-1024"},
};

constexpr Key KEYS[] = {
    {"ed25519", 11, 51, 83, "ed25519"},         {"ecdsa-256", 19, 104, 100, "ecdsa-p256"},
    {"rsa-2048", 12, 279, 276, "rsa-2048"},     {"rsa-3072", 12, 407, 404, "rsa-3072"},
    {"rsa-4096", 12, 535, 532, "rsa-4096"},     {"ml-dsa-44", 11, 1331, 2439, "ml-dsa-44"},
    {"ml-dsa-65", 11, 1971, 3328, "ml-dsa-65"}, {"ml-dsa-87", 11, 2611, 4646, "ml-dsa-87"},
};

template <typename Algorithm, size_t N> const Algorithm& find(const Algorithm (&all)[N], const std::string& name)
{
    std::string names;
    for (const Algorithm& algorithm : all) {
        if (name == algorithm.name)
            return algorithm;
        names += (names.empty() ? "" : ", ") + std::string(algorithm.name);
    }
    throw std::invalid_argument("must be one of " + names);
}

/// The bytes around a payload: those that padding aligns with it, and the others.
struct Overhead {
    int padded;
    int unpadded;
};

Overhead overheadOf(const PacketFormat& format)
{
    constexpr int LENGTH_FIELD = 4;
    constexpr int LEAST_PADDING = 1 + 4;
    constexpr int SEQUENCE_NUMBERS = 3 * 4;
    const bool isAead = format.cipher->tagBytes > 0;
    Overhead overhead{LEAST_PADDING, isAead ? format.cipher->tagBytes : format.mac->bytes};
    (isAead || format.mac->encryptThenMac ? overhead.unpadded : overhead.padded) += LENGTH_FIELD;
    if (format.reorderable) {
        overhead.padded += SEQUENCE_NUMBERS;
        overhead.unpadded += format.cipher->ivBytes;
    }
    return overhead;
}
} // namespace

const Cipher& findCipher(const std::string& name)
{
    return find(CIPHERS, name);
}

const Mac& findMac(const std::string& name)
{
    return find(MACS, name);
}

const KeyExchange& findKeyExchange(const std::string& name)
{
    return find(KEY_EXCHANGES, name);
}

const Key& findKey(const std::string& name)
{
    return find(KEYS, name);
}

int64_t PacketFormat::wireBytes(int64_t payloadBytes) const
{
    const Overhead overhead = overheadOf(*this);
    const int block = cipher->blockBytes;
    return (payloadBytes + overhead.padded + block - 1) / block * block + overhead.unpadded;
}

std::vector<std::string> PacketFormat::operations() const
{
    std::vector<std::string> names;
    for (const char *name : {cipher->operation, cipher->tagBytes > 0 ? "" : mac->operation})
        if (*name != 0)
            names.emplace_back(name);
    return names;
}

int64_t PacketFormat::maxPayload(int64_t bytes) const
{
    const Overhead overhead = overheadOf(*this);
    return (bytes - overhead.unpadded) / cipher->blockBytes * cipher->blockBytes - overhead.padded;
}

} // namespace tunnelsim::protocol::ssh
