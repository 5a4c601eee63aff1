#include "tunnelsim/net/RememberingIpv4.h"

#include "tunnelsim/common/PacketContent.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/linklayer/common/MacAddressTag_m.h>
#include <inet/networklayer/common/EcnTag_m.h>
#include <inet/networklayer/common/FragmentationTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/common/MulticastTag_m.h>

namespace tunnelsim {

namespace {
/// Sets the kinds of arrived packets apart from those of the host's own.
constexpr uint64_t ARRIVED = uint64_t{1} << 32;

/// They tell nothing to IP and the layers below it.
bool isSpent(const TagBase& tag)
{
    return tagAs<DispatchProtocolReq>(tag) != nullptr || tagAs<SocketReq>(tag) != nullptr ||
           tagAs<TransportProtocolInd>(tag) != nullptr || tagAs<MulticastReq>(tag) != nullptr;
}

uint64_t bothOf(const Ipv4Address& source, const Ipv4Address& destination)
{
    return uint64_t{source.getInt()} << 32 | destination.getInt();
}
} // namespace

void RememberingIpv4::initialize(int stage)
{
    Ipv4::initialize(stage);
    if (stage != INITSTAGE_LOCAL)
        return;
    transportInGateId = findGate("transportIn");
    for (const simsignal_t change :
         {routeAddedSignal, routeDeletedSignal, routeChangedSignal, interfaceCreatedSignal, interfaceDeletedSignal,
          interfaceStateChangedSignal, interfaceConfigChangedSignal, interfaceIpv4ConfigChangedSignal})
        getContainingNode(this)->subscribe(change, this);
}

void RememberingIpv4::receiveSignal(cComponent *source, simsignal_t signal, cObject *value, cObject *details)
{
    forgetDecisions();
    if (signal == IArp::arpResolutionCompletedSignal || signal == IArp::arpResolutionFailedSignal)
        Ipv4::receiveSignal(source, signal, value, details);
}

void RememberingIpv4::forgetDecisions()
{
    if (!decisions.empty())
        decisions.clear();
    lesson.reset();
}

void RememberingIpv4::handleMessageWhenUp(cMessage *message)
{
    auto *packet = typeid(*message) == typeid(Packet) ? static_cast<Packet *>(message) : nullptr;
    if (packet == nullptr) // such as a new raw socket
        forgetDecisions();
    else if (mayRemember()) {
        const bool isOwn = packet->getArrivalGateId() == transportInGateId;
        if (const std::optional<Kind> kind = isOwn ? kindOfOwn(*packet) : kindOfArrived(*packet)) {
            const auto known = decisions.find(*kind);
            if (known != decisions.end() && packet->getDataLength() <= known->second.longest) {
                repeat(known->second, packet);
                return;
            }
            lesson = {*kind, packet->getId(), packet->getDataLength(), isOwn};
        }
    }
    Ipv4::handleMessageWhenUp(message);
    lesson.reset();
}

bool RememberingIpv4::mayRemember()
{
    return Handovers::areInUse() && hooks.empty() && checksumMode == CHECKSUM_DECLARED_CORRECT &&
           !enableTimestampOption && maxLifetime == -1 && !mayHaveListeners(packetReceivedFromUpperSignal) &&
           !mayHaveListeners(packetReceivedFromLowerSignal) && !mayHaveListeners(packetSentToUpperSignal);
}

std::optional<RememberingIpv4::Kind> RememberingIpv4::kindOfOwn(const Packet& packet)
{
    const L3AddressReq *addresses = nullptr;
    const Protocol *protocol = nullptr;
    uint64_t requests = 0;
    for (int i = 0; i < packet.getNumTags(); i++) {
        const TagBase& tag = *packet.getTag(i);
        if (const auto *own = tagAs<PacketProtocolTag>(tag))
            protocol = own->getProtocol();
        else if (const auto *wanted = tagAs<L3AddressReq>(tag))
            addresses = wanted;
        else if (const auto *fragmentation = tagAs<FragmentationReq>(tag))
            requests |= fragmentation->getDontFragment() ? 1 : 2;
        else if (const auto *ecn = tagAs<EcnReq>(tag))
            requests |= (ecn->getExplicitCongestionNotification() & 3) << 2;
        else if (!isSpent(tag))
            return std::nullopt;
    }
    if (addresses == nullptr || protocol == nullptr || protocol == &Protocol::icmpv4 || packet.getFrontOffset() != b(0))
        return std::nullopt;
    const Ipv4Address destination = addresses->getDestAddress().toIpv4();
    if (destination.isMulticast())
        return std::nullopt;
    requests |= addresses->getNonLocalSrcAddress() ? 1 << 4 : 0;
    return Kind{bothOf(addresses->getSrcAddress().toIpv4(), destination), requests | uint64_t(protocol->getId()) << 8};
}

std::optional<RememberingIpv4::Kind> RememberingIpv4::kindOfArrived(const Packet& packet)
{
    const InterfaceInd *from = nullptr;
    for (int i = 0; i < packet.getNumTags(); i++) {
        const TagBase& tag = *packet.getTag(i);
        if (const auto *interface = tagAs<InterfaceInd>(tag))
            from = interface;
        else if (tagAs<PacketProtocolTag>(tag) == nullptr && tagAs<DispatchProtocolReq>(tag) == nullptr)
            return std::nullopt;
    }
    const auto *header = frontChunkOf<Ipv4Header>(packet);
    if (from == nullptr || header == nullptr || !header->isCorrect() || packet.hasBitError() || header->isFragment() ||
        header->getTotalLengthField() != packet.getDataLength() || header->getProtocolId() == IP_PROT_ICMP ||
        header->getDestAddress().isMulticast())
        return std::nullopt;
    uint64_t rest = ARRIVED | from->getInterfaceId();
    for (const int field :
         {int{header->getProtocolId()}, int{header->getTypeOfService()}, int{header->getTimeToLive()}})
        rest = rest << 8 | static_cast<uint8_t>(field);
    return Kind{bothOf(header->getSrcAddress(), header->getDestAddress()), rest};
}

// Anything else that INET sends first, such as a copy for a raw socket, means that it does more than pass the packet
// on.
void RememberingIpv4::send(cMessage *message, const char *gateName, int gateIndex)
{
    cGate *out = gate(gateName, gateIndex);
    if (lesson && message->getId() == lesson->packetId)
        learn(*static_cast<Packet *>(message), out);
    lesson.reset();
    send(message, out);
}

void RememberingIpv4::learn(Packet& packet, cGate *out)
{
    if (packet.hasTag<MacAddressReq>()) // ARP's answers expire
        return;
    Packet model;
    model.copyTags(packet);
    model.removeTagIfPresent<SocketReq>();
    model.removeTagIfPresent<TransportProtocolInd>();
    model.getTagForUpdate<NetworkProtocolInd>()->setNetworkProtocolHeader(nullptr);
    const auto ownHeader = lesson->isOwn ? packet.peekAtFront<Ipv4Header>() : nullptr;
    const bool isForwarded = !lesson->isOwn && out->isName("queueOut");
    decisions.insert_or_assign(lesson->kind, Decision{{out, model}, lesson->length, ownHeader, isForwarded});
}

void RememberingIpv4::repeat(const Decision& decision, Packet *packet)
{
    if (decision.ownHeader != nullptr) {
        const auto header = makeShared<Ipv4Header>(*decision.ownHeader);
        header->setIdentification(curFragmentId++);
        header->setTotalLengthField(header->getChunkLength() + packet->getDataLength());
        prependChunk(*packet, header);
        decision.series.send(packet);
    }
    else if (decision.isForwarded)
        decision.series.send(prepareForForwarding(packet));
    else {
        const Ipv4Header *header = frontChunkOf<Ipv4Header>(*packet);
        packet->setFrontOffset(packet->getFrontOffset() + header->getChunkLength());
        decision.series.label(*packet);
        if (header->getProtocolId() != IP_PROT_TCP) // UDP quotes it in an ICMP error
            packet->getTagForUpdate<NetworkProtocolInd>()->setNetworkProtocolHeader(Ptr<const Ipv4Header>(header));
        decision.series.sendLabelled(packet);
    }
}

} // namespace tunnelsim
