#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/carrier/sctp/SctpTrailer_m.h"
#include "tunnelsim/carrier/sctp/SctpUserData.h"
#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/inspection/PacketBytes.h"

#include <inet/common/checksum/Checksum.h>
#include <inet/transportlayer/sctp/SctpHeader.h>

namespace tunnelsim {

namespace {
using wire::Bytes;
using wire::Writer;

constexpr int TLV_HEADER = 4;
constexpr int HMAC_SHA1 = 1;
constexpr int AUTH_DIGEST_BYTES = 20;

/// The encryption chunk has no number. A receiver skips one with the top bit.
enum ChunkType { AUTH = 0x0f, I_DATA = 0x40, PAD = 0x84, ENCRYPTED = 0xbf, FORWARD_TSN = 0xc0, I_FORWARD_TSN = 0xc2 };
enum ParameterType {
    HEARTBEAT_INFO = 1,
    IPV4_ADDRESS = 5,
    IPV6_ADDRESS,
    STATE_COOKIE,
    RANDOM = 0x8002,
    CHUNK_LIST,
    HMAC_ALGORITHMS,
    PADDING,
    FORWARD_TSN_SUPPORTED = 0xc000,
};

/// Null for any but an I-DATA chunk.
const SctpUserData *interleavedDataOf(const sctp::SctpChunk& chunk)
{
    const auto *data = dynamic_cast<const SctpUserData *>(chunk.getEncapsulatedPacket());
    return data != nullptr && data->fragmentNumber ? data : nullptr;
}

int wireTypeOf(const sctp::SctpChunk& chunk)
{
    if (const auto *forward = dynamic_cast<const sctp::SctpForwardTsnChunk *>(&chunk))
        return contentOf(*forward).lastIdByLane.empty() ? FORWARD_TSN : I_FORWARD_TSN;
    return interleavedDataOf(chunk) != nullptr ? int{I_DATA} : chunk.getSctpChunkType();
}

/// A chunk's type and flags take the place of a parameter's type.
Bytes tlv(int type, const Bytes& value)
{
    const auto size = static_cast<int64_t>(value.size());
    return Writer().number(2, type).number(2, TLV_HEADER + size).add(value).fill(-size & 3, 0);
}

Bytes address(const L3Address& host)
{
    if (versionOf(host) == IpVersion::V4)
        return tlv(IPV4_ADDRESS, Writer().number(4, host.toIpv4().getInt()));
    const Ipv6Address value = host.toIpv6();
    const uint32_t *words = value.words();
    return tlv(IPV6_ADDRESS, Writer().number(4, words[0]).number(4, words[1]).number(4, words[2]).number(4, words[3]));
}

Bytes authValue(int key, int64_t hmacBytes)
{
    return Writer().number(2, key).number(2, HMAC_SHA1).fill(hmacBytes);
}

// INET's lengths are not the sum of the parameters, so the cookie or padding takes what is left.
template <typename Init> Bytes initValue(const Init& init, bool offersAuth, int64_t bytes, ParameterType rest)
{
    Writer value;
    value.number(4, init.getInitTag()).number(4, init.getA_rwnd()).number(2, init.getNoOutStreams());
    value.number(2, init.getNoInStreams()).number(4, init.getInitTsn());
    std::vector<Bytes> parameters;
    for (size_t index = 0; index < init.getAddressesArraySize(); index++)
        parameters.push_back(address(init.getAddresses(index)));
    if (init.getForwardTsn())
        parameters.push_back(tlv(FORWARD_TSN_SUPPORTED, {}));
    if (offersAuth)
        parameters.insert(parameters.end(), {tlv(RANDOM, wire::filler(32)), tlv(CHUNK_LIST, {0, FORWARD_TSN}),
                                             tlv(HMAC_ALGORITHMS, {0, HMAC_SHA1})});
    for (const Bytes& parameter : parameters)
        if (value.size() + static_cast<int64_t>(parameter.size()) <= bytes)
            value.add(parameter);
    return value.size() < bytes ? value.add(tlv(rest, wire::filler(bytes - value.size() - TLV_HEADER))) : value;
}

Bytes sackValue(const sctp::SctpSackChunk& sack)
{
    Writer value;
    value.number(4, sack.getCumTsnAck()).number(4, sack.getA_rwnd());
    value.number(2, sack.getNumGaps()).number(2, sack.getNumDupTsns());
    for (size_t gap = 0; gap < sack.getNumGaps(); gap++)
        value.number(2, sack.getGapStart(gap) - sack.getCumTsnAck())
            .number(2, sack.getGapStop(gap) - sack.getCumTsnAck());
    for (size_t index = 0; index < sack.getNumDupTsns(); index++)
        value.number(4, sack.getDupTsns(index));
    return value;
}

Bytes forwardValue(const sctp::SctpForwardTsnChunk& forward)
{
    Writer value;
    value.number(4, forward.getNewCumTsn());
    for (size_t index = 0; index < forward.getSidArraySize(); index++)
        value.number(2, forward.getSid(index)).number(2, forward.getSsn(index));
    for (const auto& [lane, id] : contentOf(forward).lastIdByLane)
        value.number(2, lane.first).number(2, lane.second ? 0 : 1).number(4, id);
    return value;
}

template <typename Request> Bytes requestOf(const sctp::SctpParameter *parameter)
{
    const auto *request = dynamic_cast<const Request *>(parameter);
    if (request == nullptr)
        return {};
    return tlv(request->getParameterType(),
               Writer().number(4, request->getRequestCorrelationId()).add(address(request->getAddressParam())));
}

Bytes asconfValue(const sctp::SctpAsconfChunk& asconf)
{
    Writer value;
    value.number(4, asconf.getSerialNumber()).add(address(asconf.getAddressParam()));
    for (size_t index = 0; index < asconf.getAsconfParamsArraySize(); index++)
        value.add(requestOf<sctp::SctpAddIPParameter>(asconf.getAsconfParams(index)))
            .add(requestOf<sctp::SctpDeleteIPParameter>(asconf.getAsconfParams(index)))
            .add(requestOf<sctp::SctpSetPrimaryIPParameter>(asconf.getAsconfParams(index)));
    return value;
}

Bytes valueOf(const sctp::SctpChunk& chunk, bool offersAuth, int64_t bytes)
{
    if (const auto *data = dynamic_cast<const sctp::SctpDataChunk *>(&chunk)) {
        Writer value;
        value.number(4, data->getTsn()).number(2, data->getSid());
        if (const SctpUserData *part = interleavedDataOf(chunk))
            value.number(2, 0)
                .number(4, part->message->id.value())
                .number(4, data->getBBit() ? data->getPpid() : *part->fragmentNumber);
        else
            value.number(2, data->getSsn()).number(4, data->getPpid());
        const ChunkPtr message = userDataOf(chunk);
        return message ? value.add(bytesOf(message)) : value;
    }
    if (const auto *sack = dynamic_cast<const sctp::SctpSackChunk *>(&chunk))
        return sackValue(*sack);
    if (const auto *init = dynamic_cast<const sctp::SctpInitChunk *>(&chunk))
        return initValue(*init, offersAuth, bytes, PADDING);
    if (const auto *answer = dynamic_cast<const sctp::SctpInitAckChunk *>(&chunk))
        return initValue(*answer, offersAuth, bytes, STATE_COOKIE);
    if (const auto *forward = dynamic_cast<const sctp::SctpForwardTsnChunk *>(&chunk))
        return forwardValue(*forward);
    if (const auto *shutdown = dynamic_cast<const sctp::SctpShutdownChunk *>(&chunk))
        return Writer().number(4, shutdown->getCumTsnAck());
    if (const auto *asconf = dynamic_cast<const sctp::SctpAsconfChunk *>(&chunk))
        return asconfValue(*asconf);
    if (const auto *answer = dynamic_cast<const sctp::SctpAsconfAckChunk *>(&chunk))
        return Writer().number(4, answer->getSerialNumber());
    if (const auto *auth = dynamic_cast<const sctp::SctpAuthenticationChunk *>(&chunk))
        return authValue(auth->getSharedKey(), 0);
    if (dynamic_cast<const sctp::SctpHeartbeatChunk *>(&chunk) != nullptr ||
        dynamic_cast<const sctp::SctpHeartbeatAckChunk *>(&chunk) != nullptr)
        return tlv(HEARTBEAT_INFO, wire::filler(bytes - TLV_HEADER));
    return {};
}

int flagsOf(const sctp::SctpChunk& chunk)
{
    const auto *data = dynamic_cast<const sctp::SctpDataChunk *>(&chunk);
    if (data == nullptr)
        return 0;
    return (data->getIBit() ? 8 : 0) | (data->getUBit() ? 4 : 0) | (data->getBBit() ? 2 : 0) |
           (data->getEBit() ? 1 : 0);
}

/// A packet in the format of RFC 9260, with what the trailer stands for in its real place. INET's serializer knows
/// neither that nor the model's user data.
Bytes sctpBytes(const sctp::SctpHeader& header, const SctpTrailer *trailer)
{
    const int64_t trailerBytes = trailer != nullptr ? trailer->getChunkLength().get<B>() : 0;
    const bool isOffer = trailer != nullptr && *trailer->getOffer() != 0;
    Writer packet;
    packet.number(2, header.getSrcPort()).number(2, header.getDestPort()).number(4, header.getVTag()).number(4, 0);
    if (trailer != nullptr && trailer->getHasAuthChunk())
        packet.add(tlv(AUTH << 8, authValue(trailer->getKey(), AUTH_DIGEST_BYTES)));
    for (size_t index = 0; index < header.getSctpChunksArraySize(); index++) {
        if (trailer != nullptr && trailer->hides(index))
            continue;
        const sctp::SctpChunk& chunk = *header.getSctpChunks(index);
        int64_t bytes = chunk.getByteLength() - TLV_HEADER + (isOffer ? trailerBytes : 0);
        if (dynamic_cast<const sctp::SctpDataChunk *>(&chunk) == nullptr)
            bytes += -bytes & 3;
        packet.add(tlv(wireTypeOf(chunk) << 8 | flagsOf(chunk), wire::part(valueOf(chunk, isOffer, bytes), 0, bytes)));
    }
    if (trailer != nullptr && trailer->getHiddenChunksArraySize() > 0) {
        const int64_t left = header.getChunkLength().get<B>() + trailerBytes - packet.size();
        packet.add(tlv(ENCRYPTED << 8, wire::filler(left - TLV_HEADER)));
    }

    // The one field that has its lowest byte first (RFC 9260, appendix A).
    constexpr size_t CHECKSUM_AT = 8;
    Bytes bytes = packet;
    const uint32_t checksum = crc32c(bytes.data(), bytes.size());
    for (size_t index = 0; index < sizeof(checksum); index++)
        bytes[CHECKSUM_AT + index] = static_cast<uint8_t>(checksum >> 8 * index);
    return bytes;
}

class SctpView : public WireViewOf<sctp::SctpHeader> {
  public:
    using WireViewOf::WireViewOf;

    Bytes bytes() const override { return sctpBytes(chunk, nullptr); }

    std::optional<Bytes> bytesWith(const Chunk& next) const override
    {
        const auto *trailer = dynamic_cast<const SctpTrailer *>(&next);
        return trailer != nullptr ? std::optional(sctpBytes(chunk, trailer)) : std::nullopt;
    }

    std::optional<HeldData> heldData() const override
    {
        HeldData held{&Protocol::sctp, {}};
        for (size_t index = 0; index < chunk.getSctpChunksArraySize(); index++)
            if (const ChunkPtr data = userDataOf(*chunk.getSctpChunks(index)))
                held.pieces.push_back(data);
        return held;
    }

    std::string packetName() const override
    {
        static const std::map<int, const char *> names{
            {0, "DATA"},
            {1, "INIT"},
            {2, "INIT ACK"},
            {3, "SACK"},
            {4, "HEARTBEAT"},
            {5, "HEARTBEAT ACK"},
            {6, "ABORT"},
            {7, "SHUTDOWN"},
            {8, "SHUTDOWN ACK"},
            {9, "ERROR"},
            {10, "COOKIE ECHO"},
            {11, "COOKIE ACK"},
            {14, "SHUTDOWN COMPLETE"},
            {I_DATA, "I-DATA"},
            {0x80, "ASCONF ACK"},
            {0xc0, "FORWARD TSN"},
            {0xc1, "ASCONF"},
            {I_FORWARD_TSN, "I-FORWARD TSN"},
        };
        const auto found = names.find(wireTypeOf(*chunk.peekLastChunk()));
        return found != names.end() ? found->second : "SCTP";
    }
};

const RegisterWireView<SctpView> SCTP_VIEW({&Protocol::sctp});

class SctpTrailerView : public WireViewOf<SctpTrailer> {
  public:
    using WireViewOf::WireViewOf;

    /// Without its header it is a PAD chunk (RFC 4820).
    Bytes bytes() const override { return tlv(PAD << 8, wire::filler(chunk.getChunkLength().get<B>() - TLV_HEADER)); }
};

const RegisterWireView<SctpTrailerView> SCTP_TRAILER_VIEW;
} // namespace

} // namespace tunnelsim
