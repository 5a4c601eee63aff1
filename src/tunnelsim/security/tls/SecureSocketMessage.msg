import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;

namespace tunnelsim;

//
// A message that Secure Socket SCTP has encrypted. The plaintext travels beside it by reference.
//
class SecureSocketMessage extends inet::FieldsChunk
{
    inet::ChunkPtr plaintext;
}
