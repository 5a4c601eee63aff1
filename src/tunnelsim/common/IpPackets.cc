#include "tunnelsim/common/IpPackets.h"

#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/common/Parameters.h"

#include <inet/common/ModuleAccess.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/common/NetworkInterface.h>

namespace tunnelsim {

void IpHook::initialize(int stage)
{
    SimpleModule::initialize(stage);
    if (stage != INITSTAGE_NETWORK_LAYER)
        return;
    cModule *ip = findModuleByPath(par("ipv4Module"));
    auto *netfilter = dynamic_cast<INetfilter *>(ip);
    if (netfilter == nullptr)
        refuse(par("ipv4Module"), "must be the path of an Ipv4 module, such as \"router.ipv4.ip\"");
    netfilter->registerHook(hookOrder(), this);
    cModule *node = getContainingNode(ip);
    interfaceTable = L3AddressResolver().interfaceTableOf(node);
    if (auto *ipv6 = dynamic_cast<INetfilter *>(findIpModule(*node, IpVersion::V6))) {
        if (objectionToIpv6() != nullptr)
            throw cRuntimeError("%s has IPv6, but %s", node->getFullPath().c_str(), objectionToIpv6());
        ipv6->registerHook(hookOrder(), this);
    }
}

// The one that does not hold the packet ignores it.
void IpHook::reinject(const Packet *packet) const
{
    for (INetfilter *netfilter : netfilters)
        netfilter->reinjectQueuedDatagram(packet);
}

bool IpHook::cameOverLink(const Packet& packet) const
{
    const NetworkInterface *from = interfaceTable->getInterfaceById(packet.getTag<InterfaceInd>()->getInterfaceId());
    return isLink(*from) && !packet.hasTag<DecryptedInd>();
}

bool IpHook::leavesOverLink(const Packet& packet) const
{
    const auto request = packet.findTag<InterfaceReq>();
    const NetworkInterface *to = request ? interfaceTable->getInterfaceById(request->getInterfaceId()) : nullptr;
    return to != nullptr && isLink(*to);
}

bool isLink(const NetworkInterface& interface)
{
    return interface.getNodeInputGateId() != -1 || interface.isWireless();
}

cModule *nodeAcross(NetworkInterface& interface)
{
    const cChannel *wire = interface.getTxTransmissionChannel();
    if (wire == nullptr || !interface.isPointToPoint())
        return nullptr;
    return findContainingNode(wire->getSourceGate()->getPathEndGate()->getOwnerModule());
}

const TransportHeaderBase *transportHeaderOf(const ChunkPtr& segment)
{
    const Chunk *first = nullptr;
    forEachElement(segment, 0, 1, [&](const ChunkPtr& element) { first = originOf(element).whole; });
    return dynamic_cast<const TransportHeaderBase *>(first);
}

ChunkPtr withPort(const ChunkPtr& segment, bool source, int port)
{
    const auto header = staticPtrCast<TransportHeaderBase>(transportHeaderOf(segment)->dupShared());
    if (source)
        header->setSourcePort(port);
    else
        header->setDestinationPort(port);
    header->markImmutable();
    const int64_t headerBytes = std::min(lengthOf(header), lengthOf(segment));
    const auto changed = makeShared<SequenceChunk>();
    changed->insertAtBack(slice(header, 0, headerBytes));
    if (const int64_t rest = lengthOf(segment) - headerBytes; rest > 0)
        forEachElement(segment, headerBytes, rest, [&](const ChunkPtr& element) { changed->insertAtBack(element); });
    changed->markImmutable();
    return changed->simplify();
}

} // namespace tunnelsim
