import inet.common.INETDefs;
import inet.common.packet.chunk.Chunk;
import tunnelsim.contract.Contents;

namespace tunnelsim;

//
// One RTP packet of a call. The fields stand in for its content and for the call's signalling, and take no bytes.
//
class VoicePacket extends inet::FieldsChunk
{
    @implements(ApplicationData);
    int flow @overrideGetter;
    omnetpp::simtime_t dueAt @overrideGetter;
    string codec;
    omnetpp::simtime_t packetInterval;
    omnetpp::simtime_t timeLeft; // of the call
}
