#include "tunnelsim/security/tls/rules/PublicKey.h"

#include "tunnelsim/protocol/Text.h"

#include <map>
#include <sstream>
#include <stdexcept>

namespace tunnelsim::protocol {

namespace {
int bytesFor(int bits)
{
    return (bits + 7) / 8;
}

// Two integers in a DER sequence. One that fills its top byte needs a leading zero half of the time.
int derSignatureBytes(int bits)
{
    const int content = 2 * (2 + bytesFor(bits)) + (bits % 8 == 0 ? 1 : 0);
    return content + (content < 128 ? 2 : 3);
}

// Names, dates, extensions and algorithm identifiers, as `openssl req -x509` writes them for a short subject.
int certificateFrameBytes(Authentication algorithm)
{
    return algorithm == Authentication::MlDsa ? 241 : algorithm == Authentication::Ecdsa ? 244 : 263;
}

int certificateBytes(const Credential& subject, const Credential& issuer)
{
    return certificateFrameBytes(subject.algorithm) + subject.publicKeyBytes() + issuer.signatureBytes();
}

// FIPS 204, table 2.
std::pair<int, int> mlDsaKeyAndSignatureBytes(int parameterSet)
{
    return parameterSet == 44   ? std::pair(1312, 2420)
           : parameterSet == 65 ? std::pair(1952, 3309)
                                : std::pair(2592, 4627);
}

const char *usualKey(Authentication algorithm)
{
    if (algorithm == Authentication::Rsa)
        return "RSA-2048";
    return algorithm == Authentication::Dss ? "DSA-2048" : "P-256";
}

/// `allowed` begins the error message.
template <typename Fits> Credential findKeyThat(Fits fits, std::string_view name, std::string allowed)
{
    static const std::map<std::string, Credential> keys{
        {"P-256", {Authentication::Ecdsa, 256}},    {"P-384", {Authentication::Ecdsa, 384}},
        {"P-521", {Authentication::Ecdsa, 521}},    {"RSA-1024", {Authentication::Rsa, 1024}},
        {"RSA-2048", {Authentication::Rsa, 2048}},  {"RSA-3072", {Authentication::Rsa, 3072}},
        {"RSA-4096", {Authentication::Rsa, 4096}},  {"RSA-8192", {Authentication::Rsa, 8192}},
        {"DSA-1024", {Authentication::Dss, 1024}},  {"DSA-2048", {Authentication::Dss, 2048}},
        {"DSA-3072", {Authentication::Dss, 3072}},  {"ML-DSA-44", {Authentication::MlDsa, 44}},
        {"ML-DSA-65", {Authentication::MlDsa, 65}}, {"ML-DSA-87", {Authentication::MlDsa, 87}},
    };
    for (auto [candidate, credential] : keys) {
        if (!fits(credential.algorithm) && candidate == toUpper(name) && credential.algorithm == Authentication::MlDsa)
            throw std::invalid_argument("ML-DSA needs a suite of TLS 1.3, such as TLS_AES_256_GCM_SHA384");
        if (!fits(credential.algorithm))
            continue;
        if (candidate == toUpper(name)) {
            credential.certificateBytes = certificateBytes(credential, credential);
            return credential;
        }
        allowed += ", " + candidate;
    }
    throw std::invalid_argument(allowed);
}
} // namespace

int Credential::publicKeyBytes() const
{
    if (algorithm == Authentication::MlDsa)
        return mlDsaKeyAndSignatureBytes(keyBits).first;
    if (algorithm == Authentication::Ecdsa)
        return 1 + 2 * bytesFor(keyBits);
    // A DSA key brings its group: p, g and q beside y.
    return algorithm == Authentication::Dss ? 3 * bytesFor(keyBits) + 32 : bytesFor(keyBits);
}

int Credential::signatureBytes() const
{
    if (algorithm == Authentication::MlDsa)
        return mlDsaKeyAndSignatureBytes(keyBits).second;
    if (algorithm == Authentication::Rsa)
        return bytesFor(keyBits);
    if (algorithm == Authentication::Dss)
        return derSignatureBytes(keyBits < 2048 ? 160 : 256);
    return derSignatureBytes(keyBits);
}

std::vector<Credential> Credential::certificatesSent() const
{
    std::vector<Credential> sent{*this};
    sent.insert(sent.end(), others.begin(), others.end());
    if (!issuers.empty())
        sent.insert(sent.end(), issuers.begin(), issuers.end() - 1);
    return sent;
}

Credential makeCredential(std::string_view keyName, const CipherSuite& suite)
{
    const auto fits = [&](Authentication algorithm) {
        return suite.isTls13() ? algorithm != Authentication::Dss : algorithm == suite.authentication;
    };
    return findKeyThat(fits, toUpper(keyName) == "AUTO" ? usualKey(suite.authentication) : keyName,
                       "the keys allowed with " + std::string(suite.ianaName) + " are auto");
}

Credential findKey(std::string_view keyName)
{
    return findKeyThat([](Authentication algorithm) { return algorithm != Authentication::MlDsa; }, keyName,
                       "the keys are auto (alone)");
}

Credential withIssuers(Credential leaf, const std::string& keyNames, const CipherSuite& suite)
{
    const auto fits = [&](Authentication algorithm) { return suite.isTls13() || algorithm != Authentication::MlDsa; };
    std::istringstream words(keyNames);
    for (std::string name; words >> name;) {
        const Credential issuer = findKeyThat(fits, name, "must be empty, or list some of the keys");
        Credential& subject = leaf.issuers.empty() ? leaf : leaf.issuers.back();
        subject.certificateBytes = certificateBytes(subject, issuer);
        leaf.issuers.push_back(issuer);
    }
    return leaf;
}

// What `openssl pkey -pubout` writes around the key.
Credential asRawKey(Credential credential)
{
    const int ecdsa = credential.keyBits == 256 ? 26 : credential.keyBits == 384 ? 23 : 25;
    const int frame = credential.algorithm == Authentication::Ecdsa   ? ecdsa
                      : credential.algorithm == Authentication::MlDsa ? 22
                                                                      : 38;
    credential.certificateBytes = frame + credential.publicKeyBytes();
    return credential;
}

Group makeGroup(std::string_view groupName, const CipherSuite& suite)
{
    constexpr int PRIVATE_FINITE_FIELD = 0x01fc;
    // ML-KEM's sizes are those of FIPS 203, table 3. A hybrid's are the sums.
    static const Group GROUPS[] = {
        {"P-256", 23, true, 65, 65, "ecdh-p256"},
        {"P-384", 24, true, 97, 97, "ecdh-p384"},
        {"P-521", 25, true, 133, 133, "ecdh-p521"},
        {"X25519", 29, true, 32, 32, "x25519"},
        {"X448", 30, true, 56, 56, "x448"},
        {"MODP1024", PRIVATE_FINITE_FIELD, false, 128, 128, "ffdh-1024"},
        {"FFDHE2048", 256, false, 256, 256, "ffdh-2048"},
        {"FFDHE3072", 257, false, 384, 384, "ffdh-3072"},
        {"FFDHE4096", 258, false, 512, 512, "ffdh-4096"},
        {"FFDHE8192", 260, false, 1024, 1024, "ffdh-8192"},
        {"MLKEM512", 0x200, false, 800, 768, "", "ml-kem-512"},
        {"MLKEM768", 0x201, false, 1184, 1088, "", "ml-kem-768"},
        {"MLKEM1024", 0x202, false, 1568, 1568, "", "ml-kem-1024"},
        {"SecP256r1MLKEM768", 0x11eb, true, 1249, 1153, "ecdh-p256", "ml-kem-768"},
        {"X25519MLKEM768", 0x11ec, true, 1216, 1120, "x25519", "ml-kem-768"},
        {"SecP384r1MLKEM1024", 0x11ed, true, 1665, 1665, "ecdh-p384", "ml-kem-1024"},
    };
    const bool finiteField = suite.keyExchange == KeyExchange::Dhe;
    const bool anyKind = suite.isTls13() || suite.keyExchange == KeyExchange::Rsa;
    std::string name = toUpper(groupName);
    if (name == "AUTO")
        name = finiteField ? "FFDHE2048" : "P-256";
    std::string allowed = "auto";
    for (const Group& group : GROUPS) {
        const bool fits = group.isPostQuantum() ? suite.isTls13() : anyKind || group.elliptic != finiteField;
        if (toUpper(group.name) == name && fits)
            return group;
        if (toUpper(group.name) == name && group.isPostQuantum())
            throw std::invalid_argument("ML-KEM needs a suite of TLS 1.3, such as TLS_AES_256_GCM_SHA384");
        if (fits)
            allowed += std::string(", ") + group.name;
    }
    throw std::invalid_argument("the groups allowed with " + std::string(suite.ianaName) + " are " + allowed);
}

std::vector<Group> makeGroups(std::string groupNames, const CipherSuite& suite)
{
    std::replace(groupNames.begin(), groupNames.end(), ':', ' ');
    std::vector<Group> groups;
    std::istringstream words(groupNames);
    for (std::string name; words >> name;)
        groups.push_back(makeGroup(name, suite));
    return groups.empty() ? std::vector{makeGroup("", suite)} : groups;
}

} // namespace tunnelsim::protocol
