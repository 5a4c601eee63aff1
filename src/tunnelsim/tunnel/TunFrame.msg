import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;
import tunnelsim.contract.Contents;

namespace tunnelsim;

//
// An IP packet behind the header that a TUN device puts before it.
//
class TunFrame extends inet::FieldsChunk
{
    @implements(Envelope);
    inet::ChunkPtr ipPacket;
    bool isProbe; // or the answer to one. It holds filler, and no IP packet
}

cplusplus(TunFrame) {{
  public:
    const inet::ChunkPtr& contents() const override { return ipPacket; }
}}
