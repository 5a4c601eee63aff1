#include "tunnelsim/common/EcnField.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/common/IpPackets.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/PathMtu.h"
#include "tunnelsim/common/SendAccount.h"
#include "tunnelsim/common/Status.h"
#include "tunnelsim/security/ipsec/PeerSessions.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/Simsignals.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/networklayer/common/FragmentationTag_m.h>
#include <inet/networklayer/common/L3Tools.h>
#include <inet/networklayer/common/NextHopAddressTag_m.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>
#include <inet/networklayer/ipv4/Icmp.h>
#include <inet/transportlayer/common/L4PortTag_m.h>

namespace tunnelsim {

namespace {
const simsignal_t CLEARTEXT_SIGNAL = cComponent::registerSignal("cleartext");
const simsignal_t UNCOVERED_SIGNAL = cComponent::registerSignal("uncovered");
const simsignal_t PROTECTED_BYTES_SIGNAL = cComponent::registerSignal("protectedBytes");
const simsignal_t TOO_BIG_SIGNAL = cComponent::registerSignal("tooBig");
/// Of static keys. Any will do from 256 on.
constexpr uint32_t SPI = 0x1000;

bool isIpsec(const Ipv4Header& header)
{
    return header.getProtocolId() == IP_PROT_ESP || header.getProtocolId() == IP_PROT_AH;
}

/// ESP or AH, or a datagram that holds IKE or ESP.
bool isIpsec(const Packet& packet, const Ipv4Header& header)
{
    return isIpsec(header) || (header.getProtocolId() == IP_PROT_UDP && ipsecPacketIn(packet.peekData()) != nullptr);
}

/// Null unless the packet is an ICMP error about one of those.
Ptr<const Ipv4Header> quotedIpsecIn(const Packet& packet)
{
    const auto header = packet.peekAtFront<Ipv4Header>();
    if (header->getProtocolId() != IP_PROT_ICMP || header->isFragment())
        return nullptr;
    const auto message = packet.peekDataAt<IcmpHeader>(header->getChunkLength());
    if (isIcmpInfoType(message->getType()))
        return nullptr;
    const b quotedAt = header->getChunkLength() + message->getChunkLength();
    const auto quoted = packet.peekDataAt<Ipv4Header>(quotedAt);
    if (quoted->getProtocolId() != IP_PROT_UDP)
        return isIpsec(*quoted) ? quoted : nullptr;
    const int64_t portsAt = (quotedAt + quoted->getChunkLength()).get<B>();
    const TransportHeaderBase *ports = transportHeaderOf(slice(packet.peekData(), portsAt, 1));
    const int port = ports != nullptr ? static_cast<int>(ports->getSourcePort()) : 0;
    return port == IKE_PORT || port == NAT_TRAVERSAL_PORT ? quoted : nullptr;
}

/// A host's bare name stands for the addresses of all its links, or a multi-homed transport would go around IPsec.
std::vector<Ipv4Address> readPeers(const cPar& parameter)
{
    std::vector<Ipv4Address> peers;
    const auto add = [&](const Ipv4Address& address) {
        if (!address.isUnspecified() && !contains(peers, address))
            peers.push_back(address);
    };
    for (const std::string& text : cStringTokenizer(parameter).asVector()) {
        add(resolveAddresses(parameter, text).front().toIpv4());
        if (Ipv4Address::isWellFormed(text.c_str()) || text.find_first_of("%>") != std::string::npos)
            continue;
        cModule *host = L3AddressResolver().findHostWithAddress(peers.back());
        const IInterfaceTable *interfaces = host != nullptr ? L3AddressResolver().interfaceTableOf(host) : nullptr;
        for (int index = 0; interfaces != nullptr && index < interfaces->getNumInterfaces(); index++)
            if (const NetworkInterface *own = interfaces->getInterface(index); isLink(*own))
                add(own->getIpv4Address());
    }
    return peers;
}
} // namespace

class Ipsec : public IpHook, public HostLifecycle {
  protected:
    void initialize(int stage) override
    {
        IpHook::initialize(stage);
        if (stage == INITSTAGE_TRANSPORT_LAYER)
            readParameters();
        else if (stage == INITSTAGE_APPLICATION_LAYER)
            prepareIke();
    }

    const char *objectionToIpv6() const override
    {
        return "usesIpsec protects only IPv4. Use the layer esp or ah instead";
    }

    // After the other hooks, which IP would not ask about a packet that has waited.
    int hookOrder() const override { return std::numeric_limits<int>::max() - 1; }

    void onHostDown() override
    {
        Enter_Method_Silent();
        startTimer.cancel();
        if (ike)
            ike->clear();
    }

    void onHostUp() override
    {
        Enter_Method_Silent();
        if (ike)
            startIke();
    }

    Result datagramPostRoutingHook(Packet *packet) override
    {
        const auto inner = packet->peekAtFront<Ipv4Header>();
        if (!isSelected(inner->getDestAddress(), inner->getSrcAddress()) || isIpsec(*packet, *inner))
            return ACCEPT;
        const Ipv4Address peer = contains(peers, inner->getDestAddress()) ? inner->getDestAddress() : peers.front();
        const Ipv4Route *route = routes->findBestMatchingRoute(peer);
        if (route == nullptr)
            return drop(*packet, NO_ROUTE_FOUND);
        Way way{association, isTunnel() ? route->getInterface()->getIpv4Address() : inner->getSrcAddress(), {peer, 0}};
        PeerSessions::Session *session = ike ? ike->sessionFor({way.source, peer}) : nullptr;
        if (ike && session == nullptr) {
            IkeSession::noteKeyless(*this);
            return drop(*packet, OTHER_PACKET_DROP);
        }
        if (session != nullptr && session->ike.sa().usesUdp()) {
            way.association.isInUdp = true;
            way.destination = session->destinationFor(peer);
        }

        const int bytes = way.association.protectedBytes(static_cast<int>(packet->getByteLength()),
                                                         static_cast<int>(inner->getHeaderLength().get<B>()));
        way.dontFragment = inner->getDontFragment() && (copiesDontFragment || !isTunnel());
        const bool mustFit = way.dontFragment && !packet->hasTag<MayFragmentTag>();
        const int mtu =
            mustFit ? std::min(pathMtuTo(way.destination.first.toIpv4()), route->getInterface()->getMtu()) : MAX_MTU;
        if (bytes > mtu) {
            emit(TOO_BIG_SIGNAL, true);
            icmp->sendPtbMessage(packet, way.association.innerMtu(mtu));
            return drop(*packet, OTHER_PACKET_DROP);
        }
        if (queued == queueCapacity)
            return drop(*packet, QUEUE_OVERFLOW);
        const std::optional<ipsec::ChildSas::Stamp> stamp =
            session != nullptr ? session->ike.protect() : ipsec::ChildSas::Stamp{0, ++packetsSent};
        if (!stamp)
            return drop(*packet, OTHER_PACKET_DROP);

        kernel.compute(operations, packet->getByteLength());
        emit(PROTECTED_BYTES_SIGNAL, bytes);
        const B headerBytes = isTunnel() ? IPv4_MIN_HEADER_LENGTH : inner->getHeaderLength();
        const ChunkPtr payload =
            makePayload(way.association, session != nullptr ? session->ike.header() : IpsecPacket{SPI}, *stamp,
                        packet->peekData(), bytes - headerBytes.get());
        return way.association.isInUdp ? sendInUdp(*packet, *inner, payload, way)
                                       : sendInIp(*packet, *inner, payload, way, *route);
    }

    // What the policy covers must arrive protected (RFC 4301, section 5.2).
    Result datagramPreRoutingHook(Packet *packet) override
    {
        const auto header = packet->peekAtFront<Ipv4Header>();
        if (isIpsec(*header) || !isSelected(header->getSrcAddress(), header->getDestAddress()) ||
            !isFromOutside(*packet) || isIpsec(*packet, *header) || quotedIpsecIn(*packet))
            return ACCEPT;
        Enter_Method_Silent();
        EV_WARN << "A packet from " << header->getSrcAddress() << " is dropped, because it is not protected.\n";
        emit(CLEARTEXT_SIGNAL, true);
        return drop(*packet, OTHER_PACKET_DROP);
    }

    Result datagramLocalInHook(Packet *packet) override
    {
        const auto header = packet->peekAtFront<Ipv4Header>();
        if (const auto quoted = quotedIpsecIn(*packet)) { // nothing above could use it
            if (const IcmpMessage error = icmpMessageIn(*packet, lengthOf(header));
                error.kind == IcmpMessage::Kind::TooBig)
                pathMtus[quoted->getDestAddress()] = std::min(pathMtuTo(quoted->getDestAddress()), error.mtu);
            return DROP;
        }
        if (!isIpsec(*header))
            return ACCEPT;
        unwrap(*packet, static_cast<Ecn>(header->getEcn()), {header->getSrcAddress(), 0});
        return DROP;
    }

    // What comes from IKE's sockets.
    void handleMessage(cMessage *message) override
    {
        if (Timer::run(message))
            return;
        const std::unique_ptr<cMessage> owned(message);
        auto *packet = dynamic_cast<Packet *>(message);
        if (packet == nullptr || ipsecPacketIn(packet->peekData()) == nullptr)
            return;
        const auto addresses = packet->getTag<L3AddressInd>();
        const UdpPeer source{addresses->getSrcAddress(), packet->getTag<L4PortInd>()->getSrcPort()};
        if (const auto *datagram = wholeChunk<IkePacket>(packet->peekData()))
            ike->receive(*datagram, addresses->getDestAddress().toIpv4(), source);
        else
            unwrap(*packet, arrivedEcn(*packet), source);
    }

  private:
    /// How one packet leaves.
    struct Way {
        ipsec::Association association;
        Ipv4Address source;
        UdpPeer destination;
        bool dontFragment = false;
    };

    void readParameters()
    {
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
        peers = readPeers(par("peerAddress"));
        for (const Ipv4Address& peer : peers)
            selectors.push_back({peer, Ipv4Address::ALLONES_ADDRESS});
        checkPeer();
        for (const std::string& text : cStringTokenizer(par("routes")).asVector())
            selectors.push_back(parsePrefix(par("routes"), text));
        if (selectors.size() > peers.size() && !isTunnel())
            refuse(par("routes"),
                   "must be empty in transport mode, which protects only what two hosts send each other");
        cModule *ip = getModuleByPath(par("ipv4Module"));
        icmp = check_and_cast<Icmp *>(ip->getModuleByPath(ip->par("icmpModule")));
        routes = L3AddressResolver().getIpv4RoutingTableOf(getParentModule());
    }

    void checkPeer() const
    {
        if (peers.empty())
            refuse(par("peerAddress"), "must be an IP address or the path of a host that has one");
        const cModule *host = L3AddressResolver().findHostWithAddress(peers.front());
        for (const Ipv4Address& peer : peers)
            if (L3AddressResolver().findHostWithAddress(peer) != host)
                refuse(par("peerAddress"), "must list the addresses of one host");
        if (host == nullptr)
            return;
        if (!host->hasSubmodule("ipsec"))
            refuse(par("peerAddress"), "must be a host with IPsec: set " + host->getFullPath() + ".usesIpsec = true");
        for (const char *name : {"keying", "addressLists"})
            if (host->getSubmodule("ipsec")->par(name).getValue().str() != par(name).getValue().str())
                refuse(par(name), "must be the same at " + host->getFullPath());
    }

    void prepareIke()
    {
        std::optional<IkeDaemon> daemon = IkeDaemon::of(*this, association);
        if (!daemon) {
            if (par("addressLists"))
                refuse(par("addressLists"), "needs keying = \"ikev2\"");
            if (timeParameter(par("initiateAt")) != SIMTIME_MAX)
                refuse(par("initiateAt"), "needs keying = \"ikev2\", because static keys are up from the start");
            return;
        }
        if (!gate("socketOut")->isConnected())
            refuse(par("keying"), "needs the gates socketIn and socketOut connected to the host's UDP");
        ike.emplace(std::move(*daemon), peers, static_cast<int>(selectors.size() - peers.size()), *routes);
        startIke();
    }

    void startIke()
    {
        ike->bind();
        if (const simtime_t at = timeParameter(par("initiateAt")); at != SIMTIME_MAX)
            startTimer.setNoLaterThan(at);
    }

    bool isTunnel() const { return association.mode == ipsec::Mode::Tunnel; }

    bool isSelected(const Ipv4Address& far, const Ipv4Address& near) const
    {
        const auto covers = [&](const Prefix& prefix) { return prefix.contains(far); };
        return std::any_of(selectors.begin(), selectors.end(), covers) && (isTunnel() || routes->isLocalAddress(near));
    }

    bool isFromOutside(const Packet& packet) const
    {
        const auto leadsBack = [&](const Ipv4Address& peer) {
            const NetworkInterface *out = routes->getInterfaceForDestAddr(peer);
            return out != nullptr && out->getInterfaceId() == packet.getTag<InterfaceInd>()->getInterfaceId();
        };
        return cameOverLink(packet) && std::any_of(peers.begin(), peers.end(), leadsBack);
    }

    int pathMtuTo(const Ipv4Address& destination) const
    {
        const auto known = pathMtus.find(destination);
        return known != pathMtus.end() ? known->second : MAX_MTU;
    }

    Ecn outerEcnOf(const Ipv4Header& inner) const
    {
        const auto ecn = static_cast<Ecn>(inner.getEcn());
        return isTunnel() ? protocol::outerEcn(ecnMode, ecn) : ecn;
    }

    Result sendInIp(Packet& packet, const Ipv4Header& inner, const ChunkPtr& payload, const Way& way,
                    const Ipv4Route& route)
    {
        const auto outer = staticPtrCast<Ipv4Header>(inner.dupShared());
        if (isTunnel()) {
            constexpr short TIME_TO_LIVE = 64;
            outer->getOptionsForUpdate().setTlvOptionArraySize(0);
            outer->setChunkLength(IPv4_MIN_HEADER_LENGTH);
            outer->setHeaderLength(IPv4_MIN_HEADER_LENGTH);
            outer->setSrcAddress(way.source);
            outer->setDestAddress(way.destination.first.toIpv4());
            outer->setTimeToLive(TIME_TO_LIVE);
            outer->setEcn(static_cast<short>(outerEcnOf(inner)));
            outer->setFragmentOffset(0);
            outer->setMoreFragments(false);
        }
        // INET's reassembly tells packets apart by their addresses and this number alone.
        outer->setIdentification(isTunnel() ? identification-- : inner.getIdentification());
        outer->setDontFragment(way.dontFragment);
        outer->setProtocolId(association.protocol == ipsec::Protocol::Esp ? IP_PROT_ESP : IP_PROT_AH);
        outer->setTotalLengthField(outer->getChunkLength() + payload->getChunkLength());

        packet.trim();
        packet.eraseAll();
        packet.insertAtBack(payload);
        insertNetworkProtocolHeader(&packet, Protocol::ipv4, outer);
        packet.addTagIfAbsent<InterfaceReq>()->setInterfaceId(route.getInterface()->getInterfaceId());
        packet.addTagIfAbsent<NextHopAddressReq>()->setNextHopAddress(route.getGateway());
        if (!kernel.takesTime())
            return ACCEPT;
        queued++;
        kernel.then([this, &packet] {
            queued--;
            reinject(&packet);
        });
        return QUEUE;
    }

    // A datagram from IKE's socket takes the packet's place.
    Result sendInUdp(Packet& packet, const Ipv4Header& inner, const ChunkPtr& payload, const Way& way)
    {
        queued++;
        kernel.then([this, payload, way, ecn = outerEcnOf(inner), charge = takeCharge(packet),
                     followsPath = way.dontFragment && packet.hasTag<MayFragmentTag>()] {
            const cContextSwitcher context(this);
            queued--;
            auto *datagram = new Packet("ESP", payload);
            if (!followsPath)
                datagram->addTag<FragmentationReq>()->setDontFragment(way.dontFragment);
            requestEcn(*datagram, ecn);
            attachCharge(*datagram, charge);
            ike->sockets.send(datagram, {way.source, NAT_TRAVERSAL_PORT}, way.destination);
        });
        return DROP;
    }

    /// The source has a port if the packet came in UDP.
    void unwrap(Packet& packet, Ecn ecn, const UdpPeer& source)
    {
        const IpsecPayload& payload = payloadOf(packet.peekData(), association, *this);
        if (ike) {
            PeerSessions::Session *session = ike->numbered(payload.session);
            if (session == nullptr)
                IkeSession::noteKeyless(*this);
            if (session == nullptr || !session->ike.admit(payload))
                return;
            if (source.second != 0)
                session->follow(source);
        }
        const ChunkPtr& sent = payload.getOriginal();
        kernel.compute(operations, lengthOf(sent));
        // Its answer would leave in the clear (RFC 4301, section 5.2).
        if (const auto inner = sent->peek<Ipv4Header>(Chunk::Iterator(true, b(0), -1));
            !isSelected(inner->getSrcAddress(), inner->getDestAddress())) {
            Enter_Method_Silent();
            EV_WARN << "A packet from " << inner->getSrcAddress() << " is dropped, because the policy lacks it.\n";
            emit(UNCOVERED_SIGNAL, true);
            return;
        }
        // In transport mode, the header that arrived is the packet's own.
        const ChunkPtr original = isTunnel() ? afterTunnel(sent, ecnMode, ecn) : withEcn(sent, ecn);
        if (original == nullptr)
            drop(packet, CONGESTION);
        else
            kernel.then(
                [this, original, from = packet.getTag<InterfaceInd>()->getInterfaceId()] { handToIp(original, from); });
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
    /// What is for `routes` goes to the first.
    std::vector<Ipv4Address> peers;
    std::vector<Prefix> selectors;
    bool copiesDontFragment = true;
    EcnMode ecnMode = EcnMode::Linux;
    int64_t queueCapacity = 0;

    Status status;
    Work kernel;
    /// No value with static keys.
    std::optional<PeerSessions> ike;
    Timer startTimer{*this, "initiate", [this] { ike->initiateAll(); }};
    Icmp *icmp = nullptr;
    IIpv4RoutingTable *routes = nullptr;
    std::map<Ipv4Address, int> pathMtus;
    int64_t queued = 0;
    uint32_t packetsSent = 0;
    uint16_t identification = 0xffff;
};

Define_Module(Ipsec);

} // namespace tunnelsim
