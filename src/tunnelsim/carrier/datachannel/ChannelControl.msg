import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;

namespace tunnelsim;

//
// DATA_CHANNEL_OPEN or DATA_CHANNEL_ACK (RFC 8832, section 5).
//
class ChannelControl extends inet::FieldsChunk
{
    bool isRequest;
}
