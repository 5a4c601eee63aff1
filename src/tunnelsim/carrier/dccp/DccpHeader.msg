import inet.common.INETDefs;
import inet.transportlayer.contract.TransportHeaderBase;

cplusplus {{
#include "tunnelsim/carrier/dccp/rules/DccpPacket.h"
}}

namespace tunnelsim;

//
// A DCCP header with its options.
//
class DccpHeader extends inet::TransportHeaderBase
{
    unsigned int sourcePort @overrideGetter @overrideSetter;
    unsigned int destinationPort @overrideGetter @overrideSetter;
    string type @custom @getter(getType) @readonly;
    int64_t number @custom @getter(getNumber) @readonly;
    int64_t acknowledged @custom @getter(getAcknowledged) @readonly;
}

cplusplus(DccpHeader) {{
  public:
    protocol::dccp::Header fields;
    const char *getType() const { return fields.name(); }
    int64_t getNumber() const { return fields.number; }
    int64_t getAcknowledged() const { return fields.acknowledged; }
}}

cplusplus(DccpHeader::copy) {{
    fields = other.fields;
}}
