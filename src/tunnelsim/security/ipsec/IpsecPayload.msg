import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;

cplusplus {{
#include "tunnelsim/contract/IpsecPacket.h"
#include "tunnelsim/security/ipsec/rules/IkeMessage.h"
}}

namespace tunnelsim;

class IpsecPacket
{
    @existingClass;
    @descriptor(false);
}

//
// All that follows the IP or UDP header of an ESP or AH packet. It is opaque: the packet that it
// protects travels beside it by reference.
//
class IpsecPayload extends inet::FieldsChunk
{
    @implements(IpsecPacket);
    int child; // which of its session's child SAs protects it
    uint32_t sequenceNumber;
    inet::ChunkPtr original; // with its own IP header, in either mode
}

cplusplus(IpsecPayload) {{
  public:
    /// Stands in for the keys.
    protocol::ipsec::Association association;
}}

cplusplus(IpsecPayload::copy) {{
    association = other.association;
    IpsecPacket::operator=(other);
}}

//
// One datagram of IKEv2, or a NAT keep-alive.
//
class IkePacket extends inet::FieldsChunk
{
    @implements(IpsecPacket);
    string content @custom @getter(getContent) @readonly; // its exchange
}

cplusplus(IkePacket) {{
  public:
    protocol::ipsec::IkeMessage message;
    const char *getContent() const { return message.name(); }
}}

cplusplus(IkePacket::copy) {{
    message = other.message;
    IpsecPacket::operator=(other);
}}
