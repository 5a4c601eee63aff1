#pragma once

#include "tunnelsim/common/Chunks.h"
#include "tunnelsim/common/Handovers.h"

#include <inet/common/SimpleModule.h>
#include <inet/common/packet/Packet.h>
#include <inet/networklayer/contract/IInterfaceTable.h>
#include <inet/networklayer/contract/INetfilter.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>
#include <inet/transportlayer/contract/TransportHeaderBase_m.h>

namespace tunnelsim {

/// Marks a packet that IPsec has handed back to IP.
struct DecryptedInd : TagBase {
    DecryptedInd *dup() const override { return new DecryptedInd(*this); }
};

/// A module that sees the packets of the IPv4 at its parameter `ipv4Module`, and of that node's IPv6. It accepts them
/// all unless it overrides.
class IpHook : public WithHandovers<SimpleModule>, public NetfilterBase::HookBase {
  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }
    void initialize(int stage) override;
    /// The lower sees a packet first.
    virtual int hookOrder() const { return 0; }
    /// For a hook that knows only IPv4: why a node with IPv6 is refused, whose packets would otherwise slip past it.
    virtual const char *objectionToIpv6() const { return nullptr; }
    /// Sends a packet on its way for which a hook has answered QUEUE. It may have been lost with its host since.
    void reinject(const Packet *packet) const;
    /// False for a packet from a TUN device, the loopback interface or IPsec.
    bool cameOverLink(const Packet& packet) const;
    /// For a packet that has been routed.
    bool leavesOverLink(const Packet& packet) const;

    Result datagramPreRoutingHook(Packet * /*packet*/) override { return ACCEPT; }
    Result datagramForwardHook(Packet * /*packet*/) override { return ACCEPT; }
    Result datagramPostRoutingHook(Packet * /*packet*/) override { return ACCEPT; }
    Result datagramLocalInHook(Packet * /*packet*/) override { return ACCEPT; }
    Result datagramLocalOutHook(Packet * /*packet*/) override { return ACCEPT; }

  private:
    IInterfaceTable *interfaceTable = nullptr;
};

/// False for a TUN device and the loopback interface.
bool isLink(const NetworkInterface& interface);

/// The node at the other end of a point-to-point interface's cable. Null if it has none, as a tunnel's device.
cModule *nodeAcross(NetworkInterface& interface);

/// The transport header that the bytes begin with, even if they hold only its start, as an ICMP error does. Or null.
const TransportHeaderBase *transportHeaderOf(const ChunkPtr& segment);

/// The same bytes with another port in that header.
ChunkPtr withPort(const ChunkPtr& segment, bool source, int port);

} // namespace tunnelsim
