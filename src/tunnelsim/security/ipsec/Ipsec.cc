#include "tunnelsim/common/EcnField.h"
#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/PathMtu.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/security/ipsec/IpsecSettings.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/Simsignals.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/networklayer/common/L3Tools.h>
#include <inet/networklayer/common/NextHopAddressTag_m.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>
#include <inet/networklayer/ipv4/Icmp.h>

namespace tunnelsim {

namespace {
const simsignal_t CLEARTEXT_SIGNAL = cComponent::registerSignal("cleartext");
const simsignal_t PROTECTED_BYTES_SIGNAL = cComponent::registerSignal("protectedBytes");
const simsignal_t TOO_BIG_SIGNAL = cComponent::registerSignal("tooBig");
/// Any will do from 256 on, because a host has one association.
constexpr uint32_t SPI = 0x1000;

bool isIpsec(const Ipv4Header& header)
{
    return header.getProtocolId() == IP_PROT_ESP || header.getProtocolId() == IP_PROT_AH;
}

bool isErrorAboutIpsec(const Packet& packet)
{
    const auto header = packet.peekAtFront<Ipv4Header>();
    if (header->getProtocolId() != IP_PROT_ICMP || header->isFragment())
        return false;
    const auto message = packet.peekDataAt<IcmpHeader>(header->getChunkLength());
    return !isIcmpInfoType(message->getType()) &&
           isIpsec(*packet.peekDataAt<Ipv4Header>(header->getChunkLength() + message->getChunkLength()));
}
} // namespace

class Ipsec : public IpHook {
  protected:
    void initialize(int stage) override
    {
        IpHook::initialize(stage);
        if (stage != INITSTAGE_TRANSPORT_LAYER)
            return;
        kernel = Work::ofKernel(*this);
        association = readAssociation(
            *this, kernel,
            choose<ipsec::Protocol>(par("protocol"), {{"esp", ipsec::Protocol::Esp}, {"ah", ipsec::Protocol::Ah}}),
            choose<ipsec::Mode>(par("mode"), {{"tunnel", ipsec::Mode::Tunnel}, {"transport", ipsec::Mode::Transport}}));
        operations = association.crypto.operations();
        status = association.description();
        WATCH(status);
        copiesDontFragment = par("copyDontFragment");
        ecnMode = ecnModeParameter(par("ecnMode"), EcnMode::Linux);
        queueCapacity = intInRange(par("queueCapacity"), 1);
        peer = addressParameter(par("peerAddress")).toIpv4();
        if (const cModule *host = L3AddressResolver().findHostWithAddress(peer); host && !host->hasSubmodule("ipsec"))
            refuse(par("peerAddress"), "must be a host with IPsec: set " + host->getFullPath() + ".usesIpsec = true");
        selectors.push_back({peer, Ipv4Address::ALLONES_ADDRESS});
        for (const std::string& text : cStringTokenizer(par("routes")).asVector())
            selectors.push_back(parsePrefix(par("routes"), text));
        if (selectors.size() > 1 && !isTunnel())
            refuse(par("routes"),
                   "must be empty in transport mode, which protects only what two hosts send each other");
        cModule *ip = getModuleByPath(par("ipv4Module"));
        icmp = check_and_cast<Icmp *>(ip->getModuleByPath(ip->par("icmpModule")));
        routes = L3AddressResolver().getIpv4RoutingTableOf(getParentModule());
    }

    const char *objectionToIpv6() const override
    {
        return "usesIpsec protects only IPv4. Use the layer esp or ah instead";
    }

    // After the other hooks, which IP would not ask about a packet that has waited.
    int hookOrder() const override { return std::numeric_limits<int>::max() - 1; }

    Result datagramPostRoutingHook(Packet *packet) override
    {
        const auto inner = packet->peekAtFront<Ipv4Header>();
        if (!isSelected(*inner, inner->getDestAddress(), inner->getSrcAddress()))
            return ACCEPT;
        const Ipv4Route *route = routes->findBestMatchingRoute(peer);
        if (route == nullptr)
            return drop(*packet, NO_ROUTE_FOUND);
        const int bytes = association.protectedBytes(static_cast<int>(packet->getByteLength()),
                                                     static_cast<int>(inner->getHeaderLength().get<B>()));
        const bool dontFragment = inner->getDontFragment() && (copiesDontFragment || !isTunnel());
        const bool mustFit = dontFragment && !packet->hasTag<MayFragmentTag>();
        const int mtu = mustFit ? std::min(pathMtu, route->getInterface()->getMtu()) : MAX_MTU;
        if (bytes > mtu) {
            emit(TOO_BIG_SIGNAL, true);
            icmp->sendPtbMessage(packet, association.innerMtu(mtu));
            return drop(*packet, OTHER_PACKET_DROP);
        }
        if (queued == queueCapacity)
            return drop(*packet, QUEUE_OVERFLOW);

        kernel.compute(operations, packet->getByteLength());
        protect(*packet, *inner, *route, bytes, dontFragment);
        if (!kernel.takesTime())
            return ACCEPT;
        queued++;
        kernel.then([this, packet] {
            queued--;
            reinject(packet);
        });
        return QUEUE;
    }

    // What the policy covers must arrive protected (RFC 4301, section 5.2).
    Result datagramPreRoutingHook(Packet *packet) override
    {
        const auto header = packet->peekAtFront<Ipv4Header>();
        const Ipv4Route *route = routes->findBestMatchingRoute(peer);
        const bool isFromOutside =
            cameOverLink(*packet) && route != nullptr &&
            route->getInterface()->getInterfaceId() == packet->getTag<InterfaceInd>()->getInterfaceId();
        if (!isFromOutside || !isSelected(*header, header->getSrcAddress(), header->getDestAddress()) ||
            isErrorAboutIpsec(*packet))
            return ACCEPT;
        Enter_Method_Silent();
        EV_WARN << "A packet from " << header->getSrcAddress() << " is dropped, because it is not protected.\n";
        emit(CLEARTEXT_SIGNAL, true);
        return drop(*packet, OTHER_PACKET_DROP);
    }

    Result datagramLocalInHook(Packet *packet) override
    {
        const auto header = packet->peekAtFront<Ipv4Header>();
        if (isErrorAboutIpsec(*packet)) { // nothing above could use it
            if (const IcmpMessage error = icmpMessageIn(*packet, lengthOf(header));
                error.kind == IcmpMessage::Kind::TooBig)
                pathMtu = std::min(pathMtu, error.mtu);
            return DROP;
        }
        if (!isIpsec(*header))
            return ACCEPT;
        const ChunkPtr sent = payloadOf(packet->peekData(), association, *this).getOriginal();
        kernel.compute(operations, lengthOf(sent));
        // In transport mode, the header that arrived is the packet's own.
        const auto ecn = static_cast<Ecn>(header->getEcn());
        const ChunkPtr original = isTunnel() ? afterTunnel(sent, ecnMode, ecn) : withEcn(sent, ecn);
        if (original == nullptr)
            return drop(*packet, CONGESTION);
        kernel.then(
            [this, original, from = packet->getTag<InterfaceInd>()->getInterfaceId()] { handToIp(original, from); });
        return DROP;
    }

  private:
    bool isTunnel() const { return association.mode == ipsec::Mode::Tunnel; }

    bool isSelected(const Ipv4Header& header, const Ipv4Address& far, const Ipv4Address& near) const
    {
        const auto covers = [&](const Prefix& prefix) { return prefix.contains(far); };
        return !isIpsec(header) && std::any_of(selectors.begin(), selectors.end(), covers) &&
               (isTunnel() || routes->isLocalAddress(near));
    }

    void protect(Packet& packet, const Ipv4Header& inner, const Ipv4Route& route, int bytes, bool dontFragment)
    {
        const auto outer = staticPtrCast<Ipv4Header>(inner.dupShared());
        if (isTunnel()) {
            constexpr short TIME_TO_LIVE = 64;
            outer->getOptionsForUpdate().setTlvOptionArraySize(0);
            outer->setChunkLength(IPv4_MIN_HEADER_LENGTH);
            outer->setHeaderLength(IPv4_MIN_HEADER_LENGTH);
            outer->setSrcAddress(route.getInterface()->getIpv4Address());
            outer->setDestAddress(peer);
            outer->setTimeToLive(TIME_TO_LIVE);
            outer->setEcn(static_cast<short>(protocol::outerEcn(ecnMode, static_cast<Ecn>(inner.getEcn()))));
            outer->setFragmentOffset(0);
            outer->setMoreFragments(false);
        }
        // INET's reassembly tells packets apart by their addresses and this number alone.
        outer->setIdentification(isTunnel() ? identification-- : inner.getIdentification());
        outer->setDontFragment(dontFragment);
        outer->setProtocolId(association.protocol == ipsec::Protocol::Esp ? IP_PROT_ESP : IP_PROT_AH);
        outer->setTotalLengthField(B(bytes));

        const auto payload =
            IpsecPayload::of(association, SPI, ++packetsSent, packet.peekData(), B(bytes) - outer->getChunkLength());
        packet.trim();
        packet.eraseAll();
        packet.insertAtBack(payload);
        insertNetworkProtocolHeader(&packet, Protocol::ipv4, outer);
        packet.addTagIfAbsent<InterfaceReq>()->setInterfaceId(route.getInterface()->getInterfaceId());
        packet.addTagIfAbsent<NextHopAddressReq>()->setNextHopAddress(route.getGateway());
        emit(PROTECTED_BYTES_SIGNAL, bytes);
    }

    void handToIp(const ChunkPtr& original, int interfaceId)
    {
        Enter_Method_Silent();
        auto *packet = new Packet("Decrypted", original);
        packet->addTag<DispatchProtocolReq>()->setProtocol(&Protocol::ipv4);
        packet->addTag<PacketProtocolTag>()->setProtocol(&Protocol::ipv4);
        packet->addTag<InterfaceInd>()->setInterfaceId(interfaceId);
        packet->addTag<DecryptedInd>();
        send(packet, "ipOut");
    }

    Result drop(Packet& packet, PacketDropReason reason)
    {
        PacketDropDetails details;
        details.setReason(reason);
        emit(packetDroppedSignal, &packet, &details);
        return DROP;
    }

    ipsec::Association association;
    Algorithms operations;
    Ipv4Address peer;
    std::vector<Prefix> selectors;
    bool copiesDontFragment = true;
    EcnMode ecnMode = EcnMode::Linux;
    int64_t queueCapacity = 0;

    Status status;
    Work kernel;
    Icmp *icmp = nullptr;
    IIpv4RoutingTable *routes = nullptr;
    int pathMtu = MAX_MTU;
    int64_t queued = 0;
    uint32_t packetsSent = 0;
    uint16_t identification = 0xffff;
};

Define_Module(Ipsec);

} // namespace tunnelsim
