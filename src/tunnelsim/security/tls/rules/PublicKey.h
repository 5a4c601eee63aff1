#pragma once

#include "tunnelsim/security/tls/rules/CipherSuite.h"

namespace tunnelsim::protocol {

/// A certificate and its key. Only sizes matter.
struct Credential {
    Authentication algorithm = Authentication::Ecdsa;
    /// For ML-DSA, the number of its parameter set.
    int keyBits = 256;
    int certificateBytes = 0;
    /// vtTLS sends several.
    std::vector<Credential> others{};
    /// Those above it, each signed by the next. The last is the root, which is not sent. Empty if it signs itself.
    std::vector<Credential> issuers{};

    int publicKeyBytes() const;
    /// For DSA and ECDSA the mean: DER makes each signature up to a byte longer or shorter.
    int signatureBytes() const;
    /// All that a Certificate message holds, this one first.
    std::vector<Credential> certificatesSent() const;
};

/// A Diffie-Hellman group, a key encapsulation, or a hybrid of the two.
struct Group {
    const char *name = "";
    /// In IANA's registry.
    int number = 0;
    bool elliptic = true;
    int shareBytes = 0;
    int serverShareBytes = 0;
    /// The names of its two parts in a CPU profile. Either may be empty.
    const char *operation = "";
    const char *encapsulation = "";

    bool isPostQuantum() const { return *encapsulation != 0; }
    bool operator==(const Group& other) const { return number == other.number; }
};

/// From "P-256", "P-384", "P-521", "RSA-<bits>", "DSA-<bits>", "ML-DSA-<set>", or "auto" for the usual key of the
/// suite. The certificate has the size of a minimal self-signed one. Throws std::invalid_argument, also if the suite
/// cannot use it.
Credential makeCredential(std::string_view keyName, const CipherSuite& suite);

/// The same for any suite of TLS 1.2, and without "auto".
Credential findKey(std::string_view keyName);

/// The same key under a chain of minimal certificates. The names are those of their keys, from its issuer to the root.
Credential withIssuers(Credential leaf, const std::string& keyNames, const CipherSuite& suite);

/// The key alone as RFC 7250 sends it, in place of its certificate.
Credential asRawKey(Credential credential);

/// From OpenSSL's name, "modp1024" or "auto". Throws like makeCredential().
Group makeGroup(std::string_view groupName, const CipherSuite& suite);

/// One or more, separated by spaces or colons.
std::vector<Group> makeGroups(std::string groupNames, const CipherSuite& suite);

} // namespace tunnelsim::protocol
