#pragma once

#include "tunnelsim/carrier/sctp/SctpOptions.h"
#include "tunnelsim/carrier/sctp/rules/AbandonedMessages.h"

#include <inet/common/packet/Packet.h>
#include <inet/transportlayer/sctp/SctpHeader.h>

// Builds and reads the chunks of INET's packet format. The caller owns each chunk that is made here.

namespace tunnelsim {

/// The types that the model looks at (RFC 9260, section 3.2; RFC 3758; RFC 5061).
enum class SctpChunkType : uint8_t {
    Data = 0,
    Init = 1,
    InitAck = 2,
    Sack = 3,
    HeartbeatAck = 5,
    Abort = 6,
    ShutdownAck = 8,
    CookieEcho = 10,
    CookieAck = 11,
    ShutdownComplete = 14,
    AsconfAck = 0x80,
    ForwardTsn = 0xc0,
    Asconf = 0xc1,
};

constexpr int SCTP_COMMON_HEADER_BYTES = 12;

inline SctpChunkType typeOf(const sctp::SctpChunk& chunk)
{
    return static_cast<SctpChunkType>(chunk.getSctpChunkType());
}

inline bool isInitOrInitAck(SctpChunkType type)
{
    return type == SctpChunkType::Init || type == SctpChunkType::InitAck;
}

/// The most user data that a DATA chunk can have in an IPv4 packet of this size.
int64_t fragmentBytesFor(int64_t mtu);

/// What a DATA chunk holds of a message. It is null for any other chunk, and for the data of INET's own applications.
Ptr<const Chunk> userDataOf(const sctp::SctpChunk& chunk);

/// Those that an INIT or INIT-ACK lists. Empty for any other chunk.
std::vector<L3Address> addressesIn(const sctp::SctpChunk& chunk);

/// Lets the function change each chunk in turn. A header gives write access to a chunk only by giving it away.
template <typename Edit> void editChunks(sctp::SctpHeader& header, Edit edit)
{
    for (size_t left = header.getSctpChunksArraySize(); left > 0; left--) {
        sctp::SctpChunk *chunk = header.removeFirstChunk();
        header.appendSctpChunks(chunk);
        edit(*chunk);
    }
}

/// Sets the I bit (RFC 7053) of each DATA chunk whose message asks to be acknowledged at once.
void setIBits(Packet& packet);

sctp::SctpChunk *makeForwardTsn(const protocol::ForwardTsn& content);
protocol::ForwardTsn contentOf(const sctp::SctpForwardTsnChunk& chunk);

/// An ASCONF asks for one change. `sender` is any address by which the peer knows the association.
sctp::SctpChunk *makeAsconf(uint32_t serialNumber, const L3Address& sender, const AddressChange& change);
AddressChange contentOf(const sctp::SctpAsconfChunk& chunk);
sctp::SctpChunk *makeAsconfAck(uint32_t serialNumber);

} // namespace tunnelsim
