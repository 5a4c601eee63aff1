#include "tunnelsim/security/ipsec/rules/IkeMessage.h"

#include "tunnelsim/protocol/ByName.h"
#include "tunnelsim/protocol/Digest.h"
#include "tunnelsim/protocol/Text.h"
#include "tunnelsim/security/tls/rules/Operations.h"

#include <stdexcept>

namespace tunnelsim::protocol::ipsec {

namespace {
using Kind = IkeMessage::Kind;
using wire::Bytes;
using wire::Writer;

// RFC 7296, section 3.
constexpr int HEADER_BYTES = 28;
constexpr int PAYLOAD_HEADER = 4;
/// A notification without data, and the start of an identity, an authentication or a list of selectors.
constexpr int SHORT_PAYLOAD = 8;
constexpr int NONCE_BYTES = 32;
constexpr int SHA1_BYTES = 20;
constexpr int SPI_BYTES = 4;
constexpr int BLOCK_BYTES = 16;
constexpr int IV_AND_CHECK = 32;
/// RFC 3948, section 2.2.
constexpr int MARKER_BYTES = 4;
/// RFC 7383, section 2.5.
constexpr int FRAGMENT_NUMBERS = 4;
constexpr int LONGEST_PACKET = 1280;

enum PayloadType { SA = 33, KEY_EXCHANGE = 34, CERTIFICATE_REQUEST = 38, NONCE = 40, NOTIFY = 41, ENCRYPTED = 46 };
constexpr int ENCRYPTED_FRAGMENT = 53;

Bytes transform(int type, int number, const Bytes& attributes = {}, bool isLast = false)
{
    const Bytes body = Writer().number(1, type).number(1, 0).number(2, number).add(attributes);
    return Writer().number(1, isLast ? 0 : 3).number(1, 0).number(2, 4 + body.size()).add(body);
}

Bytes ikeProposal(const IkeGroup& group)
{
    const Bytes transforms = Writer()
                                 .add(transform(1, 12, Writer().number(2, 0x800e).number(2, 128)))
                                 .add(transform(3, 12))
                                 .add(transform(2, 5))
                                 .add(transform(4, group.number, {}, true));
    return Writer().number(2, 0).number(2, 8 + transforms.size()).number(4, 0x01010004).add(transforms);
}

/// The payloads of IKE_SA_INIT, as strongSwan 5.9 sends them. The first is the proposal.
Bytes initPayloads(const IkeMessage& message)
{
    const IkeGroup& group = *message.terms.group;
    std::vector<std::pair<int, Bytes>> payloads{
        {SA, ikeProposal(group)},
        {KEY_EXCHANGE, Writer().number(2, group.number).number(2, 0).fill(group.shareBytes)},
        {NONCE, wire::filler(NONCE_BYTES)}};
    const auto notify = [&](int type, const Bytes& data = {}) {
        payloads.emplace_back(NOTIFY, Writer().number(2, 0).number(2, type).add(data));
    };
    notify(16388, wire::filler(SHA1_BYTES)); // NAT detection, for the source and the destination
    notify(16389, wire::filler(SHA1_BYTES));
    if (message.isResponse && message.terms.certificate)
        payloads.emplace_back(CERTIFICATE_REQUEST, Writer().number(1, 4).fill(SHA1_BYTES));
    notify(16430);                                         // fragments
    notify(16431, Writer().number(8, 0x0002000300040005)); // the hashes for signatures
    notify(message.isResponse ? 16418 : 16406);            // an IKE SA without a child, or redirection
    if (message.isResponse)
        notify(16404); // several authentications

    Writer chain;
    for (size_t index = 0; index < payloads.size(); index++) {
        const Bytes& body = payloads[index].second;
        chain.number(1, index + 1 < payloads.size() ? payloads[index + 1].first : 0).number(1, 0);
        chain.number(2, PAYLOAD_HEADER + body.size()).add(body);
    }
    return chain;
}

/// The proposal, the selectors and the mode.
int childBytes(const IkeTerms& terms)
{
    constexpr int PROPOSAL = PAYLOAD_HEADER + 8 + SPI_BYTES;
    constexpr int TRANSFORM = 8;
    constexpr int KEY_LENGTH = 4;
    const PacketCrypto& crypto = terms.child.crypto;
    int bytes = PROPOSAL + TRANSFORM; // which says that sequence numbers are short
    if (terms.child.protocol == Protocol::Esp)
        bytes += TRANSFORM + (std::string_view(crypto.cipher->name).substr(0, 3) == "aes" ? KEY_LENGTH : 0);
    if (!crypto.isAead() && crypto.mac->bytes > 0)
        bytes += TRANSFORM;
    bytes += 2 * SHORT_PAYLOAD + terms.selectors * (terms.selectorVersion == IpVersion::V6 ? 40 : 16);
    return bytes + (terms.child.mode == Mode::Transport ? SHORT_PAYLOAD : 0);
}

int authenticationBytes(const IkeTerms& terms, bool isRequest)
{
    // MOBIKE and its addresses. A request also offers several authentications, EAP alone and synchronized numbers.
    const int notifications = (isRequest ? 5 : 2) * SHORT_PAYLOAD;
    if (!terms.certificate) {
        constexpr int MAC_BYTES = 32;
        return notifications + 2 * SHORT_PAYLOAD + (terms.child.version == IpVersion::V6 ? 16 : 4) + MAC_BYTES;
    }
    constexpr int IDENTITY = SHORT_PAYLOAD + 19; // a name such as CN=client
    const Credential& key = *terms.certificate;
    const int algorithm = key.algorithm == Authentication::Rsa ? 15 : 12; // RFC 7427, appendix A
    const int own = IDENTITY + PAYLOAD_HEADER + 1 + key.certificateBytes + SHORT_PAYLOAD + 1 + algorithm;
    // A request also says that it is the first contact, and names the authority and the responder that it wants.
    const int wishes = isRequest ? SHORT_PAYLOAD + PAYLOAD_HEADER + 1 + SHA1_BYTES + IDENTITY : 0;
    return notifications + own + key.signatureBytes() + wishes;
}

int plainBytesOf(const IkeMessage& message)
{
    const bool isRequest = !message.isResponse;
    if (message.isRefusal)
        return SHORT_PAYLOAD;
    switch (message.kind) {
    case Kind::Auth: return authenticationBytes(message.terms, isRequest) + childBytes(message.terms);
    case Kind::Rekey:
        return (isRequest ? SHORT_PAYLOAD + SPI_BYTES : 0) + PAYLOAD_HEADER + NONCE_BYTES + childBytes(message.terms);
    case Kind::DeleteChild: return SHORT_PAYLOAD + SPI_BYTES;
    case Kind::Delete: return isRequest ? SHORT_PAYLOAD : 0;
    // Two hashes and a cookie. The request also asks for the update, and has no further addresses (RFC 4555).
    case Kind::Move: return 2 * (SHORT_PAYLOAD + SHA1_BYTES) + SHORT_PAYLOAD + 16 + (isRequest ? 2 * SHORT_PAYLOAD : 0);
    default: return 0;
    }
}
} // namespace

const IkeGroup& findIkeGroup(const std::string& name)
{
    static constexpr IkeGroup GROUPS[] = {
        {"x25519", 31, 32, "x25519"},        {"x448", 32, 56, "x448"},           {"ecp256", 19, 64, "ecdh-p256"},
        {"ecp384", 20, 96, "ecdh-p384"},     {"ecp521", 21, 132, "ecdh-p521"},   {"modp1024", 2, 128, "ffdh-1024"},
        {"modp2048", 14, 256, "ffdh-2048"},  {"modp3072", 15, 384, "ffdh-3072"}, {"modp4096", 16, 512, "ffdh-4096"},
        {"modp8192", 18, 1024, "ffdh-8192"},
    };
    return byName(GROUPS, name);
}

std::optional<Credential> findIkeKey(const std::string& name)
{
    std::string names = "psk";
    if (toUpper(name) == "PSK")
        return std::nullopt;
    for (const char *key : {"P-256", "P-384", "P-521", "RSA-1024", "RSA-2048", "RSA-3072", "RSA-4096", "RSA-8192"}) {
        if (toUpper(name) == key)
            return findKey(key);
        names += ", " + std::string(key);
    }
    throw std::invalid_argument("must be one of " + names);
}

std::string IkeTerms::description() const
{
    return child.description() + ", " + group->name + " and " +
           (certificate ? keyName(*certificate) + " certificates" : "a pre-shared key");
}

std::vector<std::string> IkeTerms::toSign() const
{
    return certificate ? std::vector{keyName(*certificate) + "-sign"} : std::vector<std::string>{};
}

std::vector<std::string> IkeTerms::toVerify() const
{
    return certificate ? std::vector(2, keyName(*certificate) + "-verify") : std::vector<std::string>{};
}

int IkeMessage::wireBytes() const
{
    if (kind == Kind::NatKeepAlive)
        return 1;
    if (kind == Kind::Init)
        return HEADER_BYTES + static_cast<int>(initPayloads(*this).size());
    return MARKER_BYTES + HEADER_BYTES + PAYLOAD_HEADER + (fragments > 1 ? FRAGMENT_NUMBERS : 0) + IV_AND_CHECK +
           roundUp(plainBytes + 1, BLOCK_BYTES);
}

const char *IkeMessage::name() const
{
    switch (kind) {
    case Kind::Init: return "IKE_SA_INIT";
    case Kind::Auth: return "IKE_AUTH";
    case Kind::Rekey: return "CREATE_CHILD_SA";
    case Kind::NatKeepAlive: return "NAT keep-alive";
    default: return "INFORMATIONAL";
    }
}

std::vector<IkeMessage> datagramsOf(IkeMessage message)
{
    const int whole = message.plainBytes = plainBytesOf(message);
    const int room = LONGEST_PACKET - ipAndUdpBytes(message.terms.child.version);
    if (message.kind == Kind::Init || message.wireBytes() <= room)
        return {message};
    const int around = MARKER_BYTES + HEADER_BYTES + PAYLOAD_HEADER + FRAGMENT_NUMBERS + IV_AND_CHECK;
    const int each = (room - around) / BLOCK_BYTES * BLOCK_BYTES - 1;
    message.fragments = roundUp(whole, each) / each;
    std::vector<IkeMessage> datagrams;
    for (message.fragment = 1; message.fragment <= message.fragments; message.fragment++) {
        message.plainBytes = std::min(each, whole - (message.fragment - 1) * each);
        datagrams.push_back(message);
    }
    return datagrams;
}

Bytes bytesOf(const IkeMessage& message, uint64_t session)
{
    if (message.kind == Kind::NatKeepAlive)
        return {0xff};
    const bool isInit = message.kind == Kind::Init;
    const int marker = isInit ? 0 : MARKER_BYTES;
    const int length = message.wireBytes() - marker;
    const int exchange = isInit ? 34 : message.kind == Kind::Auth ? 35 : message.kind == Kind::Rekey ? 36 : 37;
    const int encrypted = message.fragments > 1 ? ENCRYPTED_FRAGMENT : int{ENCRYPTED};
    Writer bytes;
    bytes.fill(marker, 0).number(8, digest({session, 1}));
    bytes.number(8, isInit && !message.isResponse ? 0 : digest({session, 2}));
    bytes.number(1, isInit ? int{SA} : encrypted).number(1, 0x20).number(1, exchange);
    bytes.number(1, (message.isResponse ? 0x20 : 0) | (message.isFromInitiator ? 0x08 : 0));
    bytes.number(4, message.id).number(4, length);
    if (isInit)
        return bytes.add(initPayloads(message));
    bytes.number(2, 0).number(2, length - HEADER_BYTES);
    return message.fragments > 1 ? bytes.number(2, message.fragment).number(2, message.fragments) : bytes;
}

} // namespace tunnelsim::protocol::ipsec
