#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/common/IpPackets.h"

namespace tunnelsim {

class IcmpFilter : public IpHook {
  protected:
    Result datagramPostRoutingHook(Packet *packet) override
    {
        const IpHeader ip = headerOf(*packet);
        if ((ip.protocol != IP_PROT_ICMP && ip.protocol != IP_PROT_IPv6_ICMP) || ip.fragmentOffset > 0)
            return ACCEPT;
        return icmpMessageIn(*packet, ip.bytes).isEcho() ? ACCEPT : DROP;
    }
};

Define_Module(IcmpFilter);

} // namespace tunnelsim
