#include "tunnelsim/security/openvpn/TapDevice.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/contract/Contents.h"

namespace tunnelsim {

namespace {
const simsignal_t NEIGHBOUR_REQUEST_SIGNAL = cComponent::registerSignal("neighbourRequest");
const simsignal_t NEIGHBOUR_DROP_SIGNAL = cComponent::registerSignal("neighbourDrop");

/// Linux's unres_qlen.
constexpr size_t MOST_HELD = 101;

bool isBareTcpAck(const ChunkPtr& data)
{
    constexpr int LONGEST_HEADERS = 40 + 60;
    const auto *envelope = lengthOf(data) <= LONGEST_HEADERS ? dynamic_cast<const Envelope *>(data.get()) : nullptr;
    const std::optional<IpHeader> ip = envelope != nullptr ? findIpHeader(envelope->contents()) : std::nullopt;
    if (!ip || ip->protocol != IP_PROT_TCP || ip->isFragment)
        return false;
    const ChunkPtr segment = slice(envelope->contents(), ip->bytes, ip->packetBytes - ip->bytes);
    const TransportHeaderBase *header = transportHeaderOf(segment);
    return header != nullptr && header->getChunkLength() == segment->getChunkLength();
}
} // namespace

TapDevice::TapDevice(cSimpleModule& module, IpVersion version, Sender sender)
    : module(module), version(version), sender(std::move(sender)), neighbour(toDuration(module.uniform(15, 45))),
      timer(module, "neighbour", [this] { update(); })
{
}

void TapDevice::send(const ChunkPtr& data, int frameBytes, Ecn ecn)
{
    if (held.size() == MOST_HELD)
        dropOldest();
    held.push_back({data, frameBytes, ecn});
    neighbour.onUse(protocolTime());
    update();
}

void TapDevice::onFrame(Opcode opcode, const ChunkPtr& data)
{
    if (opcode == Opcode::NeighbourRequest) {
        neighbour.onRequest();
        sender(Opcode::NeighbourReply, ownFrameBytes(), nullptr, Ecn::NotEct);
    }
    else if (opcode == Opcode::NeighbourReply)
        neighbour.onReply(protocolTime());
    else if (isBareTcpAck(data))
        neighbour.confirm(protocolTime());
    update();
}

void TapDevice::update()
{
    if (neighbour.poll(protocolTime())) {
        module.emit(NEIGHBOUR_REQUEST_SIGNAL, true);
        sender(Opcode::NeighbourRequest, ownFrameBytes(), nullptr, Ecn::NotEct);
    }
    for (; neighbour.isKnown() && !held.empty(); held.pop_front()) {
        neighbour.onUse(protocolTime());
        sender(Opcode::Data, held.front().frameBytes, held.front().data, held.front().ecn);
    }
    while (!neighbour.isAsking() && !held.empty())
        dropOldest();
    if (neighbour.deadline() != protocol::Time::max())
        timer.setNoLaterThan(toSimTime(neighbour.deadline()));
}

void TapDevice::dropOldest()
{
    held.pop_front();
    module.emit(NEIGHBOUR_DROP_SIGNAL, true);
}

int TapDevice::ownFrameBytes() const
{
    constexpr int ARP = 14 + 28;
    constexpr int NEIGHBOUR_DISCOVERY = 14 + 40 + 24 + 8;
    return version == IpVersion::V6 ? NEIGHBOUR_DISCOVERY : ARP;
}

} // namespace tunnelsim
