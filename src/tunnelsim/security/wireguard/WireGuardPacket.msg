import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;

cplusplus {{
#include "tunnelsim/security/wireguard/rules/WireGuardMessage.h"
}}

namespace tunnelsim;

//
// One message of WireGuard. Like real ciphertext it is opaque: its data travels beside it by reference.
//
class WireGuardPacket extends inet::FieldsChunk
{
    string content @custom @getter(getContent) @readonly; // its type
    inet::ChunkPtr data; // null unless it carries a packet
}

cplusplus(WireGuardPacket) {{
  public:
    protocol::wireguard::Message message;
    const char *getContent() const { return message.name(); }
}}

cplusplus(WireGuardPacket::copy) {{
    message = other.message;
}}
