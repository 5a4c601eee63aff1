#include "tunnelsim/carrier/sctp/SctpChunks.h"

#include "tunnelsim/carrier/sctp/SctpUserData.h"
#include "tunnelsim/common/IpTwins.h"

namespace tunnelsim {

namespace {
constexpr int IP_AND_DATA_HEADER_BYTES = 20 + 16;
/// A chunk's or a parameter's header and one number: a TSN, a serial number or a correlation ID.
constexpr int NUMBERED_HEADER_BYTES = 8;
constexpr int SKIPPED_STREAM_BYTES = 4;
constexpr int SKIPPED_LANE_BYTES = 8;

/// RFC 5061, section 4.2.
enum AsconfRequestType : uint16_t { ADD_ADDRESS = 0xc001, DELETE_ADDRESS = 0xc002, SET_PRIMARY = 0xc004 };

int parameterBytes(const L3Address& address)
{
    return versionOf(address) == IpVersion::V6 ? 4 + 16 : 4 + 4;
}

template <typename Init> std::vector<L3Address> addressesOf(const sctp::SctpChunk& chunk)
{
    const auto& init = static_cast<const Init&>(chunk);
    std::vector<L3Address> addresses(init.getAddressesArraySize());
    for (size_t index = 0; index < addresses.size(); index++)
        addresses[index] = init.getAddresses(index);
    return addresses;
}

/// INET has no I-FORWARD-TSN, and takes this for the chunk that it knows.
struct InterleavedForwardTsn : sctp::SctpForwardTsnChunk {
    InterleavedForwardTsn *dup() const override { return new InterleavedForwardTsn(*this); }

    protocol::ForwardTsn content;
};

template <typename Chunk> Chunk *makeControlChunk(SctpChunkType type, int64_t valueBytes)
{
    auto *chunk = new Chunk();
    chunk->setSctpChunkType(static_cast<uint8_t>(type));
    chunk->setByteLength(NUMBERED_HEADER_BYTES + valueBytes);
    return chunk;
}

template <typename Request> sctp::SctpParameter *makeRequest(AsconfRequestType type, const L3Address& address)
{
    auto *request = new Request();
    request->setParameterType(type);
    request->setAddressParam(address);
    request->setByteLength(NUMBERED_HEADER_BYTES + parameterBytes(address));
    return request;
}

sctp::SctpParameter *requestFor(const AddressChange& change)
{
    if (change.kind == AddressChange::Kind::Add)
        return makeRequest<sctp::SctpAddIPParameter>(ADD_ADDRESS, change.address);
    if (change.kind == AddressChange::Kind::Delete)
        return makeRequest<sctp::SctpDeleteIPParameter>(DELETE_ADDRESS, change.address);
    return makeRequest<sctp::SctpSetPrimaryIPParameter>(SET_PRIMARY, change.address);
}

bool lacksIBit(const sctp::SctpChunk& chunk)
{
    return typeOf(chunk) == SctpChunkType::Data && !static_cast<const sctp::SctpDataChunk&>(chunk).getIBit() &&
           static_cast<const SctpUserData *>(chunk.getEncapsulatedPacket())->message->delivery.acknowledgeAtOnce;
}
} // namespace

int64_t fragmentBytesFor(int64_t mtu)
{
    return (mtu - SCTP_COMMON_HEADER_BYTES - IP_AND_DATA_HEADER_BYTES) / 4 * 4;
}

ChunkPtr userDataOf(const sctp::SctpChunk& chunk)
{
    const auto *data = dynamic_cast<const SctpUserData *>(chunk.getEncapsulatedPacket());
    return data != nullptr ? slice(data->message->data, data->offset, data->bytes) : nullptr;
}

std::vector<L3Address> addressesIn(const sctp::SctpChunk& chunk)
{
    if (!isInitOrInitAck(typeOf(chunk)))
        return {};
    return typeOf(chunk) == SctpChunkType::Init ? addressesOf<sctp::SctpInitChunk>(chunk)
                                                : addressesOf<sctp::SctpInitAckChunk>(chunk);
}

void setIBits(Packet& packet)
{
    // A change copies the header, so a packet that needs none is left alone.
    const auto original = packet.peekAtFront<sctp::SctpHeader>();
    bool needsChange = false;
    for (size_t index = 0; index < original->getSctpChunksArraySize(); index++)
        needsChange = needsChange || lacksIBit(*original->getSctpChunks(index));
    if (!needsChange)
        return;
    const auto header = packet.removeAtFront<sctp::SctpHeader>();
    editChunks(*header, [](sctp::SctpChunk& chunk) {
        if (lacksIBit(chunk))
            static_cast<sctp::SctpDataChunk&>(chunk).setIBit(true);
    });
    packet.insertAtFront(header);
}

sctp::SctpChunk *makeForwardTsn(const protocol::ForwardTsn& content)
{
    if (const auto lanes = static_cast<int64_t>(content.lastIdByLane.size()); lanes > 0) {
        auto *chunk = makeControlChunk<InterleavedForwardTsn>(SctpChunkType::ForwardTsn, SKIPPED_LANE_BYTES * lanes);
        chunk->setNewCumTsn(content.newCumulativeTsn);
        chunk->content = content;
        return chunk;
    }
    const auto streams = static_cast<int64_t>(content.lastSsnByStream.size());
    auto *chunk =
        makeControlChunk<sctp::SctpForwardTsnChunk>(SctpChunkType::ForwardTsn, SKIPPED_STREAM_BYTES * streams);
    chunk->setNewCumTsn(content.newCumulativeTsn);
    for (const auto& [stream, ssn] : content.lastSsnByStream) {
        chunk->appendSid(stream);
        chunk->appendSsn(static_cast<short>(ssn));
    }
    return chunk;
}

protocol::ForwardTsn contentOf(const sctp::SctpForwardTsnChunk& chunk)
{
    if (const auto *interleaved = dynamic_cast<const InterleavedForwardTsn *>(&chunk))
        return interleaved->content;
    protocol::ForwardTsn content{chunk.getNewCumTsn(), {}};
    for (size_t index = 0; index < chunk.getSidArraySize(); index++)
        content.lastSsnByStream[chunk.getSid(index)] = static_cast<uint16_t>(chunk.getSsn(index));
    return content;
}

sctp::SctpChunk *makeAsconf(uint32_t serialNumber, const L3Address& sender, const AddressChange& change)
{
    auto *chunk = makeControlChunk<sctp::SctpAsconfChunk>(SctpChunkType::Asconf, parameterBytes(sender));
    chunk->setSerialNumber(serialNumber);
    chunk->setAddressParam(sender);
    chunk->addAsconfParam(requestFor(change));
    return chunk;
}

AddressChange contentOf(const sctp::SctpAsconfChunk& chunk)
{
    const sctp::SctpParameter *request = chunk.getAsconfParams(0);
    if (const auto *addition = dynamic_cast<const sctp::SctpAddIPParameter *>(request))
        return {{}, AddressChange::Kind::Add, addition->getAddressParam()};
    if (const auto *deletion = dynamic_cast<const sctp::SctpDeleteIPParameter *>(request))
        return {{}, AddressChange::Kind::Delete, deletion->getAddressParam()};
    const auto *preference = check_and_cast<const sctp::SctpSetPrimaryIPParameter *>(request);
    return {{}, AddressChange::Kind::Primary, preference->getAddressParam()};
}

sctp::SctpChunk *makeAsconfAck(uint32_t serialNumber)
{
    auto *chunk = makeControlChunk<sctp::SctpAsconfAckChunk>(SctpChunkType::AsconfAck, 0);
    chunk->setSerialNumber(serialNumber);
    return chunk;
}

} // namespace tunnelsim
