import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;

namespace tunnelsim;

//
// The bytes that PacketProtection adds to an SCTP packet.
//
class SctpTrailer extends inet::FieldsChunk
{
    string offer; // of an INIT or INIT ACK
    bool hasAuthChunk;
    bool hiddenChunks[]; // whether each of the packet's chunks is encrypted; empty if none is
    int key; // the number of AUTH's
    uint64_t digest;
}

cplusplus(SctpTrailer) {{
  public:
    bool hides(size_t chunk) const { return chunk < getHiddenChunksArraySize() && getHiddenChunks(chunk); }
}}
