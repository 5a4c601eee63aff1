#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/EcnField.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/common/PathMtu.h"
#include "tunnelsim/common/PrefixMap.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/net/RememberingIpv4.h"
#include "tunnelsim/net/rules/FragmentTable.h"
#include "tunnelsim/net/rules/PathMtuCache.h"
#include "tunnelsim/protocol/PacketMemory.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/networklayer/common/FragmentationTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/common/L3Tools.h>
#include <inet/networklayer/ipv4/IcmpHeader_m.h>

namespace tunnelsim {

namespace {
/// Linux makes no shorter fragments for a report, which anyone can forge. It leaves the rest to the routers.
constexpr int LEAST_BELIEVED_MTU = 552;

bool isDatagramOrPing(const Packet& packet)
{
    const Protocol *protocol = packet.getTag<PacketProtocolTag>()->getProtocol();
    return protocol == &Protocol::udp ||
           (protocol == &Protocol::icmpv4 && packet.peekAtFront<IcmpHeader>()->getType() == ICMP_ECHO_REQUEST);
}

void clearDontFragment(Packet& packet)
{
    const auto header = removeNetworkProtocolHeader<Ipv4Header>(&packet);
    header->setDontFragment(false);
    insertNetworkProtocolHeader(&packet, Protocol::ipv4, header);
}
} // namespace

class TunnelIpv4 : public QuietWhenDown<RememberingIpv4>, public IPathMtus, public IFurtherAddresses {
  public:
    void addAddress(int interfaceId, const Ipv4Address& address, const std::vector<Prefix>& destinations) override
    {
        forgetDecisions();
        furtherAddresses.insert(address);
        for (const Prefix& destination : destinations)
            sourcesByDestination.add(destination, {interfaceId, address});
    }

    bool hasFurtherAddress(const Ipv4Address& address) const override { return furtherAddresses.count(address) > 0; }

    std::optional<Ipv4Address> furtherSourceTowards(const Ipv4Address& destination) const override
    {
        const auto *source = sourcesByDestination.find(destination);
        const NetworkInterface *out = source != nullptr ? rt->getInterfaceForDestAddr(destination) : nullptr;
        return out != nullptr && out->getInterfaceId() == source->first ? std::optional(source->second) : std::nullopt;
    }

    int pathMtuTo(Ipv4Address destination, int interfaceMtu) const override
    {
        return pathMtus.mtuTo(protocolTime(), destination.getInt(), interfaceMtu);
    }

  protected:
    void initialize(int stage) override
    {
        RememberingIpv4::initialize(stage);
        if (stage != INITSTAGE_LOCAL)
            return;
        setsDontFragment = par("setsDontFragment");
        pathMtus = protocol::PathMtuCache(toDuration(positiveTimeParameter(par("pathMtuLifetime"))));
        fragments.emplace(toDuration(positiveTimeParameter(par("fragmentTimeout"))),
                          intInRange(par("fragmentMemory"), 1));
    }

    void preroutingFinish(Packet *packet) override
    {
        if (!furtherAddresses.empty() && hasFurtherAddress(packet->peekAtFront<Ipv4Header>()->getDestAddress()))
            reassembleAndDeliver(packet);
        else
            Ipv4::preroutingFinish(packet);
    }

    void encapsulate(Packet *packet) override
    {
        if (!furtherAddresses.empty())
            chooseSource(*packet->getTagForUpdate<L3AddressReq>());
        if (setsDontFragment && isDatagramOrPing(*packet) && !packet->hasTag<FragmentationReq>()) {
            packet->addTag<FragmentationReq>()->setDontFragment(true);
            packet->addTag<MayFragmentTag>();
        }
        Ipv4::encapsulate(packet);
    }

    // IPsec may wrap the packet between this and the next step, so both look at its length.
    void fragmentPostRouting(Packet *packet) override
    {
        if (exceededMtu(*packet))
            clearDontFragment(*packet);
        Ipv4::fragmentPostRouting(packet);
    }

    void fragmentAndSend(Packet *packet) override
    {
        const std::optional<int> pathMtu = exceededMtu(*packet);
        if (pathMtu)
            clearDontFragment(*packet);
        const int interfaceMtu = interfaceMtuFor(*packet);
        const int mtu = std::min(pathMtu ? std::max(*pathMtu, LEAST_BELIEVED_MTU) : interfaceMtu, interfaceMtu);
        const bool isTooLong = packet->getByteLength() > mtu;
        if (pathMtu || isTooLong)
            makeException();
        fragmentedCharge = isTooLong ? chargeOf(*packet) : nullptr;
        if (isTooLong && isWrappedWhole(*packet))
            sendWhole(packet);
        else if (isTooLong && mtu < interfaceMtu)
            sendInPieces(std::unique_ptr<Packet>(packet), B(mtu));
        else
            Ipv4::fragmentAndSend(packet);
        fragmentedCharge = nullptr;
    }

    void sendDatagramToOutput(Packet *packet) override
    {
        attachCharge(*packet, fragmentedCharge);
        Ipv4::sendDatagramToOutput(packet);
    }

    void reassembleAndDeliver(Packet *packet) override
    {
        const auto header = packet->peekAtFront<Ipv4Header>();
        if (header->isFragment())
            packet = reassemble(packet, *header);
        else if (header->getProtocolId() == IP_PROT_ICMP)
            learnFromIcmp(*packet, *header);
        if (packet != nullptr)
            Ipv4::reassembleAndDeliver(packet);
    }

  private:
    /// INET keeps only the first fragment's header, and would lose a mark on another (RFC 3168, section 5.3).
    struct Reassembly : Ipv4FragBuf {
        bool isMarked = false;
    };
    using Fragments = protocol::FragmentTable<Reassembly>;

    void chooseSource(L3AddressReq& addresses) const
    {
        if (addresses.getSrcAddress().isUnspecified())
            if (const std::optional<Ipv4Address> source = furtherSourceTowards(addresses.getDestAddress().toIpv4()))
                addresses.setSrcAddress(*source);
        if (hasFurtherAddress(addresses.getSrcAddress().toIpv4()))
            addresses.setNonLocalSrcAddress(true);
    }

    int interfaceMtuFor(Packet& packet)
    {
        const int mtu = getDestInterface(&packet)->getMtu();
        return mtu > 0 ? mtu : std::numeric_limits<int>::max();
    }

    /// The path's MTU, if the packet is longer and this host may fragment it.
    std::optional<int> exceededMtu(Packet& packet)
    {
        if (!packet.hasTag<MayFragmentTag>())
            return std::nullopt;
        const int mtu = pathMtuTo(packet.peekAtFront<Ipv4Header>()->getDestAddress(), interfaceMtuFor(packet));
        return packet.getByteLength() > mtu ? std::optional(mtu) : std::nullopt;
    }

    // IPsec wraps a long packet first, and what it makes of it is fragmented.
    bool isWrappedWhole(Packet& packet)
    {
        constexpr int LONGEST_THAT_CAN_BE_WRAPPED = 65000;
        const auto *driver = dynamic_cast<const IChargeKeeper *>(getDestInterface(&packet)->getSubmodule("driver"));
        const auto header = packet.peekAtFront<Ipv4Header>();
        return driver != nullptr && driver->isTransform() && !header->getDontFragment() &&
               header->getTimeToLive() > 0 && packet.getByteLength() <= LONGEST_THAT_CAN_BE_WRAPPED;
    }

    void sendWhole(Packet *packet)
    {
        const auto header = removeNetworkProtocolHeader<Ipv4Header>(packet);
        header->updateChecksum();
        insertNetworkProtocolHeader(packet, Protocol::ipv4, header);
        sendDatagramToOutput(packet);
    }

    // INET fragments only for the interface's MTU.
    void sendInPieces(std::unique_ptr<Packet> whole, B mtu)
    {
        const auto header = whole->popAtFront<Ipv4Header>();
        const B step = B((mtu - header->getHeaderLength()).get<B>() / 8 * 8);
        for (B offset = B(0); whole->getDataLength() > b(0); offset += step) {
            auto *piece = new Packet(whole->getName(), whole->popAtFront(std::min<b>(step, whole->getDataLength())));
            const auto own = staticPtrCast<Ipv4Header>(header->dupShared());
            own->setFragmentOffset(static_cast<uint16_t>(offset.get()));
            own->setMoreFragments(whole->getDataLength() > b(0));
            own->setTotalLengthField(header->getHeaderLength() + piece->getDataLength());
            piece->insertAtFront(own);
            piece->copyTags(*whole);
            Ipv4::fragmentAndSend(piece);
        }
    }

    /// Null while the packet is not whole.
    Packet *reassemble(Packet *fragment, const Ipv4Header& header)
    {
        const Fragments::Key key{header.getSrcAddress().getInt(), header.getDestAddress().getInt(),
                                 header.getProtocolId(), header.getIdentification()};
        Reassembly *buffer = fragments->admit(protocolTime(), key, protocol::packetMemory(fragment->getByteLength()));
        if (buffer == nullptr) {
            EV_WARN << "A fragment is dropped, because unfinished packets hold all of fragmentMemory.\n";
            PacketDropDetails details;
            details.setReason(QUEUE_OVERFLOW);
            emit(packetDroppedSignal, fragment, &details);
            delete fragment;
            return nullptr;
        }
        buffer->isMarked = buffer->isMarked || static_cast<Ecn>(header.getEcn()) == Ecn::Ce;
        Packet *whole = buffer->addFragment(fragment, simTime());
        if (whole == nullptr)
            return nullptr;
        if (buffer->isMarked)
            whole->insertAtBack(withEcn(whole->removeAll(), Ecn::Ce));
        fragments->erase(key);
        return whole;
    }

    void learnFromIcmp(const Packet& packet, const Ipv4Header& header)
    {
        const auto report = dynamicPtrCast<const IcmpPtb>(packet.peekDataAt<IcmpHeader>(header.getChunkLength()));
        if (report == nullptr)
            return;
        const auto quoted = packet.peekDataAt<Ipv4Header>(header.getChunkLength() + report->getChunkLength());
        // The host's own reports are about an interface or about IPsec, and not about the path.
        if (!rt->isLocalAddress(header.getSrcAddress()))
            pathMtus.onReport(protocolTime(), quoted->getDestAddress().getInt(), report->getMtu());
        forgetDecisions();
        emit(reportSignal(), true);
    }

    bool setsDontFragment = true;
    /// That of the packet which is being cut, for each of its fragments.
    Charge fragmentedCharge;
    std::set<Ipv4Address> furtherAddresses;
    /// With the id of the interface that has the address.
    PrefixMap<std::pair<int, Ipv4Address>> sourcesByDestination;
    protocol::PathMtuCache pathMtus;
    std::optional<Fragments> fragments;
};

Define_Module(TunnelIpv4);

} // namespace tunnelsim
