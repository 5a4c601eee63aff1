#include "tunnelsim/common/EcnField.h"

#include <inet/networklayer/common/EcnTag_m.h>

namespace tunnelsim {

Ecn arrivedEcn(const Packet& packet)
{
    const auto tag = packet.findTag<EcnInd>();
    return tag ? static_cast<Ecn>(tag->getExplicitCongestionNotification()) : Ecn::NotEct;
}

void requestEcn(Packet& packet, Ecn ecn)
{
    if (ecn != Ecn::NotEct)
        packet.addTag<EcnReq>()->setExplicitCongestionNotification(static_cast<int>(ecn));
}

} // namespace tunnelsim
