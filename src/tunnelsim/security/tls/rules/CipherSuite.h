#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tunnelsim::protocol {

/// `Negotiated` is TLS 1.3, whose suites name neither the key exchange nor the signature.
enum class KeyExchange { Rsa, Dhe, Ecdh, Ecdhe, Negotiated };
enum class Authentication { Rsa, Dss, Ecdsa, MlDsa, Negotiated };

struct BulkCipher {
    enum class Mode { Null, Cbc, Aead };

    /// As it appears in a suite's IANA name.
    std::string_view name;
    Mode mode;
    int blockBytes;
    /// The IV or nonce that each TLS 1.2 record carries.
    int explicitIvBytes;
    int tagBytes;
};

struct CipherSuite {
    uint16_t code;
    std::string_view ianaName;
    std::string_view openSslName;
    KeyExchange keyExchange;
    Authentication authentication;
    BulkCipher cipher;
    /// Output of the hash that the name ends with: the record MAC, or with an AEAD cipher the key schedule's hash.
    int hashBytes;

    bool isTls13() const { return keyExchange == KeyExchange::Negotiated; }
    int macBytes() const { return cipher.mode == BulkCipher::Mode::Aead ? 0 : hashBytes; }
};

const std::vector<CipherSuite>& cipherSuites();

/// By IANA or OpenSSL name, in any letter case. Throws std::invalid_argument with the names that exist.
const CipherSuite& findCipherSuite(std::string_view name);

/// The suite without its MAC, for DTLS over an SCTP that has one (Seggelmann, section 6.5.2). No registry has it.
/// Throws std::invalid_argument for an AEAD suite.
const CipherSuite& withoutMac(const CipherSuite& suite);

} // namespace tunnelsim::protocol
