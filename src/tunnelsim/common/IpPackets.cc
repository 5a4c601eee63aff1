#include "tunnelsim/common/IpPackets.h"

#include "tunnelsim/common/Parameters.h"

namespace tunnelsim {

void Ipv4Hook::initialize(int stage)
{
    SimpleModule::initialize(stage);
    if (stage != INITSTAGE_NETWORK_LAYER)
        return;
    auto *netfilter = dynamic_cast<INetfilter *>(findModuleByPath(par("ipv4Module")));
    if (netfilter == nullptr)
        refuse(par("ipv4Module"), "must be the path of an Ipv4 module, such as \"router.ipv4.ip\"");
    netfilter->registerHook(hookOrder(), this);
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
