#pragma once

#include "tunnelsim/protocol/Address.h"
#include "tunnelsim/protocol/Writer.h"
#include "tunnelsim/security/ipsec/rules/Association.h"
#include "tunnelsim/security/tls/rules/PublicKey.h"

#include <optional>

namespace tunnelsim::protocol::ipsec {

struct IkeGroup {
    /// As strongSwan calls it.
    const char *name;
    /// In IANA's registry.
    int number;
    int shareBytes;
    /// Its name in a CPU profile.
    const char *operation;
};

/// Throws std::invalid_argument with the names that exist.
const IkeGroup& findIkeGroup(const std::string& name);
/// From "psk", which has no certificate, or a name such as "RSA-2048" or "P-256". Throws like findIkeGroup().
std::optional<Credential> findIkeKey(const std::string& name);

/// What decides the lengths of IKE's messages. The IKE SA itself has AES-128-CBC and HMAC-SHA-256.
struct IkeTerms {
    Association child;
    const IkeGroup *group = &findIkeGroup("x25519");
    /// This end's. With a pre-shared key it has none.
    std::optional<Credential> certificate{};
    /// The traffic selectors of both ends together.
    int selectors = 2;
    IpVersion selectorVersion = IpVersion::V4;

    /// What both ends must agree on.
    std::string description() const;
    /// The names in a CPU profile of what this end's key takes. They are empty with a pre-shared key.
    std::vector<std::string> toSign() const;
    /// A signature, and the certificate that comes with it.
    std::vector<std::string> toVerify() const;
};

/// One datagram of IKE.
struct IkeMessage {
    enum class Kind { Init, Auth, Rekey, DeleteChild, Delete, Liveness, Move, NatKeepAlive };

    Kind kind = Kind::Init;
    bool isResponse = false;
    bool isFromInitiator = true;
    uint32_t id = 0;
    /// The child SA that it makes or deletes. The first is 0.
    int child = 0;
    /// A response of TEMPORARY_FAILURE.
    bool isRefusal = false;
    /// These stand for the hashes that detect a NAT, as the sender sees its path.
    Address source{};
    Address destination{};
    /// The sender's.
    IkeTerms terms{};

    /// RFC 7383. They count from 1.
    int fragment = 1;
    int fragments = 1;
    /// What it has inside its encryption.
    int plainBytes = 0;

    /// All but the first exchange use port 4500, as they do between ends that announce MOBIKE.
    bool usesSecondPort() const { return kind != Kind::Init; }
    /// The UDP payload, with the four zeros that tell it from ESP on port 4500.
    int wireBytes() const;
    const char *name() const;
};

/// The message with its length, in as many datagrams as keep each IP packet within 1280 bytes.
std::vector<IkeMessage> datagramsOf(IkeMessage message);

/// Its first bytes on the wire. The rest is ciphertext.
wire::Bytes bytesOf(const IkeMessage& message, uint64_t session);

} // namespace tunnelsim::protocol::ipsec
