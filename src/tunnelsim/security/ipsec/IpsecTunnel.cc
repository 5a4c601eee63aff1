#include "tunnelsim/common/IpTwins.h"
#include "tunnelsim/contract/DatagramInbox.h"
#include "tunnelsim/contract/SecurityLayer.h"
#include "tunnelsim/security/ipsec/IkeSession.h"

#include <inet/common/ModuleAccess.h>

namespace tunnelsim {

namespace {
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");

int thatFits(const ipsec::Association& association, int64_t carrierBytes)
{
    return association.innerMtu(static_cast<int>(carrierBytes) + protocol::ipHeaderBytes(association.version));
}
} // namespace

/// What the connections of a layer share.
struct IpsecTunnelSettings {
    ipsec::Association association;
    Algorithms operations;
    bool copiesDontFragment = true;
    uint32_t spi = 0;
    Work work;
    /// No value with static keys.
    std::optional<IkeDaemon> ike;
    IIkeCarrier *carrier = nullptr;
};

class IpsecConnection : public StackedConnection, private IkeSession::IOwner {
  public:
    /// Those with IKE, by their sessions.
    using All = std::map<uint64_t, IpsecConnection *>;

    IpsecConnection(SecurityLayer& module, const IpsecTunnelSettings& settings, std::shared_ptr<All> all,
                    protocol::Role role)
        : StackedConnection(module), module(module), settings(settings), all(std::move(all)), role(role),
          association(settings.association)
    {
    }

    ~IpsecConnection() override { all->erase(ike ? ike->header().session : 0); }

    /// Call it as soon as the carrier has the connection.
    void prepareIke()
    {
        if (!settings.ike)
            return;
        const uint64_t session = settings.carrier->newestSession();
        ike.emplace(*settings.ike, role, IpsecPacket{settings.spi, session}, static_cast<IOwner&>(*this));
        (*all)[session] = this;
    }

    void onRoutesChanged() { ike->onPathChanged(ends()); }

  private:
    std::string phase() const override
    {
        return !hasOpened() && ike ? "IKE"
                                   : opp_join(settings.operations, ", ") + (association.isInUdp ? ", in UDP" : "");
    }

    bool isAllAcknowledged() const override { return true; }
    int64_t packetBytes() const override { return thatFits(association, below->packetBytes()); }

    // IKE must go on while the reader pauses, so the packets wait here.
    void setReceiving(bool enabled) override
    {
        if (!ike) {
            StackedConnection::setReceiving(enabled);
            return;
        }
        if (enabled && !unread.empty())
            readTimer.setAfter(0);
        LayerConnection::setReceiving(enabled); // NOLINT(bugprone-parent-virtual-call)
    }

    void send(const ChunkPtr& data, const Delivery& delivery) override
    {
        const std::optional<ipsec::ChildSas::Stamp> stamp =
            ike ? ike->protect() : ipsec::ChildSas::Stamp{0, ++packetsSent};
        if (!stamp)
            return;
        const int bytes =
            association.protectedBytes(static_cast<int>(lengthOf(data))) - protocol::ipHeaderBytes(association.version);
        module.emit(DATA_BYTES_SIGNAL, bytes);
        settings.work.compute(settings.operations, lengthOf(data));
        Delivery outer = delivery;
        outer.dontFragment = delivery.dontFragment && settings.copiesDontFragment;
        const ChunkPtr packet =
            makePayload(association, ike ? ike->header() : IpsecPacket{settings.spi}, *stamp, data, bytes);
        settings.work.then([this, alive = std::weak_ptr(life), outer, packet] {
            if (!alive.expired())
                below->send(packet, outer);
        });
    }

    void sendClose() override
    {
        if (ike)
            ike->close();
        else
            below->close();
    }

    void onOpened() override
    {
        if (!ike)
            open();
        else if (role == protocol::Role::Client)
            ike->initiate(ends());
    }

    void onReceived(const ChunkPtr& data, const Delivery& delivery) override
    {
        if (const auto *message = wholeChunk<IkePacket>(data)) {
            ike->receive(*message, ends());
            return;
        }
        const IpsecPayload& payload = payloadOf(data, association, module);
        if (ike && !ike->admit(payload))
            return;
        settings.work.compute(settings.operations, lengthOf(payload.getOriginal()));
        if (!ike)
            above->onReceived(payload.getOriginal(), delivery);
        else if (unread.add(payload.getOriginal(), delivery.ecn))
            deliverUnread();
        else
            moduleBelow(&module)->emit(cComponent::registerSignal("overflow"), true);
    }

    void deliverUnread()
    {
        while (hasOpened() && isReceiving() && !hasFailed() && !unread.empty())
            unread.deliverNext(*above);
    }

    ipsec::Ends ends() const { return settings.carrier->endsOf(ike->header().session); }

    void transmit(const ChunkPtr& datagram) override { below->send(datagram, {}); }

    void onEstablished() override
    {
        association.isInUdp = ike->sa().usesUdp();
        open();
    }

    void onMoved() override
    {
        association.isInUdp = ike->sa().usesUdp();
        onPacketBytesChanged();
    }

    void onEnded(const std::string& failure) override
    {
        if (failure.empty())
            below->close();
        else
            fail(failure);
    }

    SecurityLayer& module;
    const IpsecTunnelSettings& settings;
    /// Shared, because the base of the module deletes its connections last.
    std::shared_ptr<All> all;
    protocol::Role role;
    ipsec::Association association;
    std::optional<IkeSession> ike;
    uint32_t packetsSent = 0;
    DatagramInbox unread{moduleBelow(&module)->par("receiveBuffer").intValue()};
    Timer readTimer{module, "read", [this] { deliverUnread(); }};
    /// A packet that the CPU finishes after the connection's end finds this expired.
    std::shared_ptr<bool> life = std::make_shared<bool>();
};

class IpsecTunnel : public SecurityLayer {
  public:
    Service service() const override
    {
        Service service = serviceBelow();
        ipsec::Association longest = settings.association;
        longest.isInUdp = settings.ike.has_value();
        service.maxMessageBytes = service.maxWriteBytes = thatFits(longest, service.maxWriteBytes);
        service.writeLimitCause = "the most that an IPsec packet holds";
        service.wantsBarePackets = true;
        service.ecnMode = EcnMode::Linux;
        return service;
    }

    IConnection& connect(IConnection::IListener& listener) override
    {
        IConnection& connection = SecurityLayer::connect(listener);
        static_cast<IpsecConnection&>(connection).prepareIke();
        return connection;
    }

  protected:
    void initialize(int stage) override
    {
        SecurityLayer::initialize(stage);
        if (stage != INITSTAGE_LOCAL)
            return;
        settings.carrier = dynamic_cast<IIkeCarrier *>(moduleBelow(this));
        if (settings.carrier == nullptr)
            throw cRuntimeError("ESP and AH are IP protocols of their own, and need an IpCarrier");
        if (getContainingNode(this)->hasSubmodule("ipsec"))
            refuse(getContainingNode(this)->par("usesIpsec"),
                   "must be false beside an esp or ah layer: that IPsec would take the layer's packets");
        const bool isAh = std::string_view(getProperties()->get("ipProtocol")->getValue()) == "ah";
        settings.work = Work::ofProcess(*this);
        settings.association = readAssociation(*this, settings.work, isAh ? ipsec::Protocol::Ah : ipsec::Protocol::Esp,
                                               ipsec::Mode::Tunnel);
        settings.association.version = ipVersionOf(*moduleBelow(this));
        settings.operations = settings.association.crypto.operations();
        settings.copiesDontFragment = par("copyDontFragment");
        settings.spi = static_cast<uint32_t>(moduleBelow(this)->par("port").intValue());
        settings.ike = IkeDaemon::of(*this, settings.association);
        if (settings.ike) {
            settings.ike->settings.terms.selectorVersion = ipVersionOf(*moduleBelow(this, "upper"));
            settings.carrier->serveIke([this] {
                for (const auto& [session, connection] : *withIke)
                    connection->onRoutesChanged();
            });
        }
    }

    std::unique_ptr<StackedConnection> makeConnection(protocol::Role role) override
    {
        auto connection = std::make_unique<IpsecConnection>(*this, settings, withIke, role);
        if (role == protocol::Role::Server)
            connection->prepareIke();
        return connection;
    }

    bool acceptsAfterHandshake() const override { return settings.ike.has_value(); }

  private:
    IpsecTunnelSettings settings;
    std::shared_ptr<IpsecConnection::All> withIke = std::make_shared<IpsecConnection::All>();
};

Define_Module(IpsecTunnel);

} // namespace tunnelsim
