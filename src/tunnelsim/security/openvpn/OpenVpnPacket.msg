import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;

cplusplus {{
#include "tunnelsim/security/openvpn/rules/Packet.h"
}}

namespace tunnelsim;

//
// One packet of OpenVPN's control or data channel, over TCP with its length. Like real ciphertext
// it is opaque: its data travels beside it by reference, and a carrier can cut it anywhere.
//
class OpenVpnPacket extends inet::FieldsChunk
{
    string content @custom @getter(getContent) @readonly; // its opcode
    string options; // of a reset; stands in for those that the ends compare
    inet::ChunkPtr data; // null unless it holds a write. Each fragment refers to the whole of it
}

cplusplus(OpenVpnPacket) {{
  public:
    protocol::openvpn::Packet packet;
    const char *getContent() const { return protocol::openvpn::nameOf(packet.opcode); }
}}

cplusplus(OpenVpnPacket::copy) {{
    packet = other.packet;
}}
