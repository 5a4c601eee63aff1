#include "tunnelsim/carrier/DatagramConnection.h"
#include "tunnelsim/carrier/SharedPort.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/RawSocket.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/contract/IpsecPacket.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/SimpleModule.h>
#include <inet/networklayer/common/FragmentationTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>

namespace tunnelsim {

namespace {
/// RFC 4303, section 2.1.
constexpr int LEAST_SPI = 256;

const IpsecPacket *asIpsec(const ChunkPtr& data)
{
    const Chunk *whole = nullptr;
    forEachElement(data, 0, 1, [&](const ChunkPtr& first) { whole = originOf(first).whole; });
    return dynamic_cast<const IpsecPacket *>(whole);
}
} // namespace

// Not an ISockets, so that a CPU charges no system calls for it.
class IpCarrier : public SimpleModule, public ITransport, public HostLifecycle, private cListener {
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
        if (connection)
            throw cRuntimeError("An IpCarrier has one SPI, and so one connection at a time");
        add(knownPeer()).open(listener);
        return *connection;
    }

    void listen(Acceptor newAcceptor) override
    {
        Enter_Method("listen");
        acceptor = std::move(newAcceptor);
        acceptKnownPeer();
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
            bind();
            getContainingNode(this)->subscribe(IPathMtus::reportSignal(), this);
        }
    }

    void handleMessage(cMessage *message) override
    {
        if (Timer::run(message))
            return;
        const std::unique_ptr<Packet> packet(check_and_cast<Packet *>(message));
        const IpsecPacket *header = asIpsec(packet->peekData());
        if (IpCarrier *member = header != nullptr ? shared->memberWith(static_cast<int>(header->spi)) : nullptr)
            member->receive(*packet);
    }

    void onHostDown() override
    {
        if (connection)
            connection->fail(HOST_DOWN);
    }

    void onHostUp() override
    {
        bind();
        if (acceptor && !connection)
            acceptKnownPeer();
    }

  private:
    void bind()
    {
        if (&shared->holder() == this)
            makeRawSocket(ipVersionOf(*this), gate("socketOut"))->bind(ipProtocol, L3Address());
    }

    void receive(const Packet& packet)
    {
        const cContextSwitcher context(this);
        if (!connection && acceptor)
            accept(packet.getTag<L3AddressInd>()->getSrcAddress());
        if (connection)
            connection->receive(packet);
    }

    /// Resolved once, because a host that is down has no address.
    const L3Address& knownPeer()
    {
        return remoteAddress ? *remoteAddress : remoteAddress.emplace(addressParameter(par("remoteAddress")));
    }

    void acceptKnownPeer()
    {
        if (!par("remoteAddress").stdstringValue().empty())
            accept(knownPeer());
    }

    void receiveSignal(cComponent * /*source*/, simsignal_t /*signal*/, bool /*value*/, cObject * /*details*/) override
    {
        if (connection)
            connection->onMtuReported();
    }

    DatagramConnection& add(const L3Address& peer)
    {
        const auto transmit = [this, peer](const ChunkPtr& data, const Delivery& delivery) {
            auto *packet = new Packet(ipProtocol->getName(), data);
            packet->addTag<PacketProtocolTag>()->setProtocol(ipProtocol);
            packet->addTag<FragmentationReq>()->setDontFragment(delivery.dontFragment);
            attachCharge(*packet, delivery.charge);
            requestEcn(*packet, delivery.ecn);
            socket->sendTo(packet, peer);
        };
        const auto remove = [this] { connection.reset(); };
        DatagramConnection::Socket raw{peer, protocol::ipHeaderBytes(versionOf(peer)), receiveBuffer, transmit, remove};
        raw.knowsPathMtu = true;
        return connection.emplace(*this, raw);
    }

    void accept(const L3Address& peer)
    {
        if (IConnection::IListener *listener = acceptor(add(peer)))
            connection->open(*listener);
        else
            connection.reset();
    }

    std::unique_ptr<INetworkSocket> socket;
    SharedPort<IpCarrier> *shared = nullptr;
    std::optional<L3Address> remoteAddress;
    const Protocol *ipProtocol = nullptr;
    uint32_t spi = 0;
    int64_t receiveBuffer = 0;
    Acceptor acceptor;
    std::optional<DatagramConnection> connection;
};

Define_Module(IpCarrier);

} // namespace tunnelsim
