import inet.common.INETDefs;
import inet.common.TagBase;

namespace tunnelsim;

//
// Marks a segment from the moment that TCP sends it until it leaves its host's interface queue.
//
class QueuedSegmentTag extends inet::TagBase
{
    int socketId;
}
