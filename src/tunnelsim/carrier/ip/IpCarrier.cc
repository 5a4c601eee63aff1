#include "tunnelsim/carrier/DatagramConnection.h"
#include "tunnelsim/carrier/SharedPort.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/RawSocket.h"
#include "tunnelsim/common/Shortcut.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/contract/IkeSockets.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/SimpleModule.h>
#include <inet/common/Simsignals.h>
#include <inet/networklayer/common/FragmentationTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/transportlayer/common/L4PortTag_m.h>

namespace tunnelsim {

namespace {
/// RFC 4303, section 2.1.
constexpr int LEAST_SPI = 256;
/// All tunnels of a host share IKE's ports, whatever their protocol and version.
constexpr int IKE_KIND = -1;
} // namespace

// Not an ISockets, so that a CPU charges no system calls for it.
class IpCarrier : public WithShortcuts<SimpleModule>,
                  public ITransport,
                  public IIkeCarrier,
                  public HostLifecycle,
                  private cListener {
  public:
    Service service() const override
    {
        Service service = DatagramConnection::service(protocol::ipHeaderBytes(ipVersionOf(*this)));
        service.isInKernel = service.isTransform = true;
        return service;
    }

    IConnection& connect(IConnection::IListener& listener) override
    {
        Enter_Method("connect");
        if (!hasIke && !sessions.empty())
            throw cRuntimeError("With static keys an IpCarrier has one SPI, and so one connection at a time");
        if (hasIke && started == 0)
            for (const simsignal_t signal : {routeAddedSignal, routeDeletedSignal, interfaceIpv4ConfigChangedSignal})
                getContainingNode(this)->subscribe(signal, this);
        DatagramConnection& connection = add(hasIke ? newIkeSession(*this, ++started) : 0, knownPeer());
        connection.open(listener);
        return connection;
    }

    void listen(Acceptor newAcceptor) override
    {
        Enter_Method("listen");
        acceptor = std::move(newAcceptor);
        acceptKnownPeer();
    }

    void serveIke(std::function<void()> onRoutesChanged) override
    {
        hasIke = true;
        routesTimer.emplace(*this, "routes changed", std::move(onRoutesChanged));
    }

    uint64_t newestSession() const override { return newest; }

    std::pair<protocol::Address, protocol::Address> endsOf(uint64_t number) const override
    {
        const auto found = sessions.find(number);
        if (found == sessions.end())
            return {};
        const Session& session = found->second;
        const std::optional<LocalRoute> route = LocalRoutes(*this).to(session.peer.first);
        const L3Address own = session.own.isUnspecified() && route ? L3Address(route->source) : session.own;
        return {toAddress({own, 0}), toAddress(session.peer)};
    }

  protected:
    int numInitStages() const override { return NUM_INIT_STAGES; }

    void initialize(int stage) override
    {
        SimpleModule::initialize(stage);
        if (stage == INITSTAGE_LOCAL) {
            spi = static_cast<uint32_t>(intInRange(par("port"), LEAST_SPI));
            receiveBuffer = intInRange(par("receiveBuffer"), 1);
            const cModule *above = gateHalf("upper", cGate::OUTPUT)->getPathEndGate()->getOwnerModule();
            const cProperty *wanted = above->getProperties()->get("ipProtocol");
            if (wanted == nullptr)
                throw cRuntimeError("An IpCarrier carries only Esp or Ah, not %s", above->getNedTypeName());
            ipProtocol = std::string_view(wanted->getValue()) == "ah" ? &Protocol::ipsecAh : &Protocol::ipsecEsp;
        }
        else if (stage == INITSTAGE_APPLICATION_LAYER) {
            socket = makeRawSocket(ipVersionOf(*this), gate("socketOut"));
            // IP would give a copy of each packet to every socket of its protocol and version.
            const int kind = 10 * ipProtocol->getId() + static_cast<int>(ipVersionOf(*this));
            shared = &SharedPort<IpCarrier>::join(*this, kind, *this, static_cast<int>(spi));
            if (hasIke)
                sharedIke = &SharedPort<IpCarrier>::join(*this, IKE_KIND, *this, static_cast<int>(spi));
            bind();
            getContainingNode(this)->subscribe(IPathMtus::reportSignal(), this);
        }
    }

    void handleMessage(cMessage *message) override
    {
        if (Timer::run(message))
            return;
        const std::unique_ptr<cMessage> owned(message);
        // IKE takes no notice of ICMP's errors.
        const auto *packet = dynamic_cast<const Packet *>(message);
        const IpsecPacket *header = packet != nullptr ? ipsecPacketIn(packet->peekData()) : nullptr;
        if (header == nullptr)
            return;
        if (IpCarrier *member = (header->udpPort != 0 ? sharedIke : shared)->memberWith(static_cast<int>(header->spi)))
            member->receive(*packet, *header);
    }

    void onHostDown() override
    {
        for (auto& [number, session] : sessions)
            session.connection->fail(HOST_DOWN);
    }

    void onHostUp() override
    {
        bind();
        if (acceptor && sessions.empty())
            acceptKnownPeer();
    }

  private:
    struct Session {
        /// A server answers from the address that it was asked at.
        L3Address own;
        /// With the port that a NAT has given the client, or else 0.
        UdpPeer peer;
        std::optional<DatagramConnection> connection;
    };

    void bind()
    {
        if (&shared->holder() == this)
            makeRawSocket(ipVersionOf(*this), gate("socketOut"))->bind(ipProtocol, L3Address());
        if (hasIke && &sharedIke->holder() == this)
            ikeSockets.bind(gate("socketOut"));
    }

    void receive(const Packet& packet, const IpsecPacket& header)
    {
        const cContextSwitcher context(this);
        if (hasIke != (header.session != 0))
            throw cRuntimeError("IPsec failed: one end has static keys, and the other IKEv2. Set `keying` at both");
        const auto addresses = packet.getTag<L3AddressInd>();
        if (acceptor && sessions.count(header.session) == 0 && (!hasIke || header.startsSession))
            accept(header.session, addresses->getSrcAddress());
        const auto found = sessions.find(header.session);
        if (found == sessions.end())
            return;
        Session& session = found->second;
        // A late copy of the first message must not undo the move to the other port.
        const bool isLate = header.startsSession && session.peer.second != 0;
        if (acceptor && header.udpPort != 0 && !isLate) {
            session.own = addresses->getDestAddress();
            session.peer = {addresses->getSrcAddress(), packet.getTag<L4PortInd>()->getSrcPort()};
        }
        session.connection->receive(packet);
    }

    /// Resolved once, because a host that is down has no address.
    const L3Address& knownPeer()
    {
        return remoteAddress ? *remoteAddress : remoteAddress.emplace(addressParameter(par("remoteAddress")));
    }

    void acceptKnownPeer()
    {
        if (!hasIke && !par("remoteAddress").stdstringValue().empty())
            accept(0, knownPeer());
    }

    void receiveSignal(cComponent * /*source*/, simsignal_t /*signal*/, bool /*value*/, cObject * /*details*/) override
    {
        for (auto& [number, session] : sessions)
            session.connection->onMtuReported();
    }

    // A change of route takes several steps, and only its end is of interest.
    void receiveSignal(cComponent * /*source*/, simsignal_t /*signal*/, cObject * /*value*/,
                       cObject * /*details*/) override
    {
        if (getSimulation()->getSimulationStage() == CTX_EVENT)
            routesTimer->setNoLaterThan(simTime());
    }

    void transmit(const Session& session, const ChunkPtr& data, const Delivery& delivery)
    {
        const int udpPort = ipsecPacketIn(data)->udpPort;
        const cContextSwitcher context(udpPort != 0 ? &sharedIke->holder() : this);
        auto *packet = new Packet(ipProtocol->getName(), data);
        packet->addTag<FragmentationReq>()->setDontFragment(delivery.dontFragment);
        attachCharge(*packet, delivery.charge);
        requestEcn(*packet, delivery.ecn);
        if (udpPort != 0)
            sharedIke->holder().ikeSockets.send(packet, {session.own, udpPort}, session.peer);
        else {
            packet->addTag<PacketProtocolTag>()->setProtocol(ipProtocol);
            socket->sendTo(packet, session.peer.first);
        }
    }

    DatagramConnection& add(uint64_t number, const L3Address& peer)
    {
        Session& session = sessions[newest = number];
        session.peer = {peer, 0};
        const auto send = [this, &session](const ChunkPtr& data, const Delivery& delivery) {
            transmit(session, data, delivery);
        };
        const auto remove = [this, number] { sessions.erase(number); };
        DatagramConnection::Socket raw{peer, protocol::ipHeaderBytes(versionOf(peer)), receiveBuffer, send, remove};
        raw.knowsPathMtu = true;
        return session.connection.emplace(*this, raw);
    }

    void accept(uint64_t number, const L3Address& peer)
    {
        DatagramConnection& connection = add(number, peer);
        if (IConnection::IListener *listener = acceptor(connection))
            connection.open(*listener);
        else
            sessions.erase(number);
    }

    std::unique_ptr<INetworkSocket> socket;
    SharedPort<IpCarrier> *shared = nullptr;
    bool hasIke = false;
    std::optional<Timer> routesTimer;
    /// Only those of the holder are bound.
    IkeSockets ikeSockets;
    SharedPort<IpCarrier> *sharedIke = nullptr;
    std::optional<L3Address> remoteAddress;
    const Protocol *ipProtocol = nullptr;
    uint32_t spi = 0;
    int64_t receiveBuffer = 0;
    Acceptor acceptor;
    std::map<uint64_t, Session> sessions;
    uint32_t started = 0;
    uint64_t newest = 0;
};

Define_Module(IpCarrier);

} // namespace tunnelsim
