#include "tunnelsim/common/IpPackets.h"

#include <inet/networklayer/ipv4/IcmpHeader_m.h>

namespace tunnelsim {

class IcmpFilter : public Ipv4Hook {
  protected:
    Result datagramPostRoutingHook(Packet *packet) override
    {
        const auto ip = packet->peekAtFront<Ipv4Header>();
        if (ip->getProtocolId() != IP_PROT_ICMP || ip->getFragmentOffset() > 0)
            return ACCEPT;
        const IcmpType type = packet->peekDataAt<IcmpHeader>(ip->getChunkLength())->getType();
        return type == ICMP_ECHO_REQUEST || type == ICMP_ECHO_REPLY ? ACCEPT : DROP;
    }
};

Define_Module(IcmpFilter);

} // namespace tunnelsim
