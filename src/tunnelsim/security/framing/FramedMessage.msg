import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;
import tunnelsim.contract.Contents;

namespace tunnelsim;

//
// A message behind its length. A carrier can cut it anywhere.
//
class FramedMessage extends inet::FieldsChunk
{
    @implements(Envelope);
    inet::ChunkPtr data;
}

cplusplus(FramedMessage) {{
  public:
    static constexpr int LENGTH_BYTES = 2;
    const inet::ChunkPtr& contents() const override { return data; }
}}
