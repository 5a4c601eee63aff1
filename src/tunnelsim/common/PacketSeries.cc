#include "tunnelsim/common/PacketSeries.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/networklayer/common/NetworkInterface.h>

namespace tunnelsim {

PacketSeries arrivalsOn(const NetworkInterface& interface, const Protocol& protocol, cGate *gate)
{
    Packet model;
    model.addTag<PacketProtocolTag>()->setProtocol(&protocol);
    model.addTag<InterfaceInd>()->setInterfaceId(interface.getInterfaceId());
    model.addTag<DispatchProtocolReq>()->setProtocol(&protocol);
    return {gate, model};
}

} // namespace tunnelsim
