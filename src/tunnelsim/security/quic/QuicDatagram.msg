import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;

cplusplus {{
#include "tunnelsim/security/quic/rules/QuicPacket.h"
}}

namespace tunnelsim;

//
// The QUIC packets of one datagram. Like real ciphertext it is opaque: data travels beside it by reference.
//
class QuicDatagram extends inet::FieldsChunk
{
    bool isTunnel; // stands in for the name of the protocol above, which the ends compare
}

cplusplus(QuicDatagram) {{
  public:
    protocol::quic::Datagram datagram;
}}

cplusplus(QuicDatagram::copy) {{
    datagram = other.datagram;
}}
