#include "tunnelsim/carrier/sctp/PacketProtection.h"

#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/carrier/sctp/SctpTrailer_m.h"
#include "tunnelsim/protocol/Digest.h"

namespace tunnelsim {

namespace {
const simsignal_t UNKNOWN_KEY_SIGNAL = cComponent::registerSignal("unknownKey");
const simsignal_t FORGERY_SIGNAL = cComponent::registerSignal("forgery");

/// RANDOM, CHUNKS and HMAC-ALGO in an INIT or INIT ACK (section 3).
constexpr int OFFER_BYTES = 36 + 8 + 8;

protocol::ChunkKind kindOf(const sctp::SctpChunk& chunk)
{
    switch (typeOf(chunk)) {
    case SctpChunkType::Data: return protocol::ChunkKind::Data;
    case SctpChunkType::ForwardTsn: return protocol::ChunkKind::ForwardTsn;
    case SctpChunkType::Init:
    case SctpChunkType::InitAck:
    case SctpChunkType::CookieEcho:
    case SctpChunkType::CookieAck:
    case SctpChunkType::ShutdownComplete: return protocol::ChunkKind::Keyless;
    default: return protocol::ChunkKind::Control;
    }
}

int streamOf(const sctp::SctpChunk& chunk)
{
    return typeOf(chunk) == SctpChunkType::Data ? static_cast<const sctp::SctpDataChunk&>(chunk).getSid() : 0;
}

/// Stands in for the HMAC. No value for a packet that needs none.
std::optional<uint64_t> digestOf(const sctp::SctpHeader& header, const protocol::ChunkProtection& rules, int key)
{
    using protocol::digest;
    std::optional<uint64_t> sum;
    for (size_t index = 0; index < header.getSctpChunksArraySize(); index++) {
        const sctp::SctpChunk *chunk = header.getSctpChunks(index);
        if (!rules.authenticates(kindOf(*chunk)) && !rules.encrypts(kindOf(*chunk), streamOf(*chunk), key))
            continue;
        sum = digest({sum.value_or(0), chunk->getSctpChunkType()});
        if (typeOf(*chunk) == SctpChunkType::Data) {
            const auto *data = static_cast<const sctp::SctpDataChunk *>(chunk);
            sum = digest({*sum, data->getTsn(), data->getSid(), data->getSsn(), data->getUBit()});
        }
        else if (typeOf(*chunk) == SctpChunkType::ForwardTsn)
            sum = digest({*sum, static_cast<const sctp::SctpForwardTsnChunk *>(chunk)->getNewCumTsn()});
    }
    return sum;
}

bool hasOnlyControlChunks(const sctp::SctpHeader& header)
{
    for (size_t index = 0; index < header.getSctpChunksArraySize(); index++)
        if (kindOf(*header.getSctpChunks(index)) != protocol::ChunkKind::Control)
            return false;
    return true;
}

bool isOffer(const sctp::SctpHeader& header)
{
    return isInitOrInitAck(typeOf(*header.peekFirstChunk()));
}

int chunkBytesOf(const sctp::SctpHeader& header)
{
    return static_cast<int>(header.getChunkLength().get<B>()) - SCTP_COMMON_HEADER_BYTES;
}

int encryptedBytesOf(const sctp::SctpHeader& header, const SctpTrailer& trailer)
{
    int bytes = 0;
    for (size_t index = 0; index < header.getSctpChunksArraySize(); index++)
        if (trailer.hides(index))
            bytes += protocol::roundUp(static_cast<int>(header.getSctpChunks(index)->getByteLength()), 4);
    return bytes;
}
} // namespace

PacketProtection::PacketProtection(const SctpOptions& options)
    : options(options), rules(options.protection), peerHasKey(!rules.awaitsKey), encryption(encryptionOf(rules)),
      authentication(authenticationOf(rules)), kernel(Work::ofKernel(*options.carrier))
{
}

Algorithms PacketProtection::encryptionOf(const protocol::ChunkProtection& rules)
{
    return protocol::PacketCrypto{rules.cipher}.operations();
}

Algorithms PacketProtection::authenticationOf(const protocol::ChunkProtection& rules)
{
    return rules.authenticates(protocol::ChunkKind::Data) ? Algorithms{"hmac-sha1"} : Algorithms{};
}

void PacketProtection::compute(int chunkBytes, int encryptedBytes) const
{
    if (encryptedBytes > 0)
        kernel.compute(encryption, encryptedBytes);
    kernel.compute(authentication, chunkBytes);
}

void PacketProtection::protect(Packet& packet) const
{
    if (!rules.isOn())
        return;
    const auto header = packet.peekAtFront<sctp::SctpHeader>();
    const std::optional<uint64_t> digest = digestOf(*header, rules, keys.current);
    if (!digest && !isOffer(*header))
        return;
    const auto trailer = makeShared<SctpTrailer>();
    if (digest) {
        for (size_t index = 0; index < header->getSctpChunksArraySize(); index++) {
            const sctp::SctpChunk& chunk = *header->getSctpChunks(index);
            if (!rules.encrypts(kindOf(chunk), streamOf(chunk), keys.current))
                continue;
            if (trailer->getHiddenChunksArraySize() == 0)
                trailer->setHiddenChunksArraySize(header->getSctpChunksArraySize());
            trailer->setHiddenChunks(index, true);
        }
        const int encryptedBytes = encryptedBytesOf(*header, *trailer);
        trailer->setChunkLength(B(rules.addedBytes(hasAuth(), encryptedBytes)));
        trailer->setHasAuthChunk(hasAuth());
        trailer->setKey(keys.current);
        trailer->setDigest(*digest);
        compute(chunkBytesOf(*header), encryptedBytes);
    }
    else {
        trailer->setChunkLength(B(OFFER_BYTES));
        trailer->setOffer(rules.description.c_str());
    }
    packet.insertAtBack(trailer);
}

bool PacketProtection::admit(const Packet& packet, const L3Address& source)
{
    const auto header = packet.peekAtFront<sctp::SctpHeader>();
    const b extra = packet.getDataLength() - header->getChunkLength();
    const auto trailer = extra > b(0) ? packet.peekAtBack<SctpTrailer>(extra) : nullptr;
    if (isOffer(*header)) {
        const std::string offer = trailer ? trailer->getOffer() : protocol::ChunkProtection().description;
        if (offer != rules.description)
            throw cRuntimeError(options.carrier, "SCTP failed: this end has %s, and the peer %s",
                                rules.description.c_str(), offer.c_str());
    }
    const std::optional<uint64_t> digest = rules.isOn() ? digestOf(*header, rules, keys.current) : std::nullopt;
    const bool hasSessionKey = trailer && trailer->getKey() > 0;
    // The peer may get the key later than this end. That excuses its SACKs, and an ABORT only during the handshake.
    const bool isExcused = !peerHasKey && !hasSessionKey && hasOnlyControlChunks(*header) &&
                           (keys.current == 0 || typeOf(*header->peekLastChunk()) == SctpChunkType::Sack);
    if (!digest || isExcused)
        return true;
    if (hasAuth() && trailer && (trailer->getKey() < keys.oldest || trailer->getKey() > keys.newest)) {
        options.log([&] {
            EV_WARN << "AUTH drops a packet from " << source << ": it is under key " << trailer->getKey()
                    << ", and this end holds keys " << keys.oldest << " to " << keys.newest << "\n";
        });
        options.carrier->emit(UNKNOWN_KEY_SIGNAL, true);
        return false;
    }
    if (trailer)
        compute(chunkBytesOf(*header), encryptedBytesOf(*header, *trailer));
    if (trailer && trailer->getDigest() == *digest) {
        peerHasKey = peerHasKey || hasSessionKey;
        return true;
    }
    options.log([&] {
        EV_WARN << "Dropping a packet from " << source << ": its " << (hasAuth() ? "AUTH" : "encryption") << " is "
                << (trailer ? "wrong" : "missing") << "\n";
    });
    options.carrier->emit(FORGERY_SIGNAL, true);
    return false;
}

void PacketProtection::setKeys(const AuthenticationKeys& newKeys)
{
    const AuthenticationKeys old = std::exchange(keys, newKeys);
    if (hasAuth() && (keys.oldest != old.oldest || keys.current != old.current || keys.newest != old.newest))
        options.log([&] {
            EV_INFO << "AUTH now sends under key " << keys.current << ", and holds keys " << keys.oldest << " to "
                    << keys.newest << "\n";
        });
}

} // namespace tunnelsim
