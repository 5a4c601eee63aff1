import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;

namespace tunnelsim;

//
// An IP packet behind the header that a TUN device puts before it.
//
class TunFrame extends inet::FieldsChunk
{
    inet::ChunkPtr ipPacket;
}
