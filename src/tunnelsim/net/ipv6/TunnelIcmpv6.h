#pragma once

#include "tunnelsim/common/Inet.h"

#ifdef INET_WITH_IPv6

#include <inet/networklayer/icmpv6/Icmpv6.h>

namespace tunnelsim {

class TunnelIcmpv6 : public Icmpv6 {
  public:
    /// As with INET's other errors, the caller keeps the packet.
    void sendTooBig(Packet *packet, int mtu);
    void sendErrorMessage(Packet *packet, Icmpv6Type type, int code) override;
    bool handleOperationStage(LifecycleOperation * /*operation*/, IDoneCallback * /*done*/) override { return true; }

  protected:
    void initialize(int stage) override;
    Packet *createPacketTooBigMsg(int /*mtu*/) override { return Icmpv6::createPacketTooBigMsg(reportedMtu); }
    bool validateDatagramPromptingError(Packet *packet) override;
    void processICMPv6Message(Packet *packet) override;

  private:
    int reportedMtu = 0;
};

} // namespace tunnelsim

#endif
