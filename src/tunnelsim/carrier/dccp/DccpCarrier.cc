#include "tunnelsim/carrier/Carrier.h"
#include "tunnelsim/carrier/DatagramConnection.h"
#include "tunnelsim/carrier/dccp/DccpConnection.h"
#include "tunnelsim/carrier/dccp/DccpDatagrams.h"
#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/HostLifecycle.h"

#include <inet/common/ModuleAccess.h>

namespace tunnelsim {

class DccpCarrier : public Carrier, public DccpDatagrams, public HostLifecycle, private cListener {
  public:
    Service service() const override
    {
        const int headerBytes = protocol::ipHeaderBytes(ipVersionOf(*this)) + protocol::dccp::RESERVED_BYTES;
        Service service = DatagramConnection::service(headerBytes);
        service.dropsLongMessages = service.controlsCongestion = true;
        return service;
    }

    IConnection& connectTo(const Destination& destination, IConnection::IListener& listener) override
    {
        return connectToPeer({destination.addresses.front(), destination.port}, listener);
    }

    void listenOn(int port, Acceptor acceptor) override
    {
        acceptOn(port, [acceptor](IConnection& connection, const UdpPeer& /*peer*/) { return acceptor(connection); });
    }

    UdpPeer server() const override { return {destination().addresses.front(), serverPort()}; }
    int64_t bufferBytes() const override { return limits.receiveBuffer; }
    void noteOverflow() override { emit(registerSignal("overflow"), true); }

  protected:
    void initialize(int stage) override
    {
        Carrier::initialize(stage);
        if (stage != INITSTAGE_LOCAL)
            return;
        limits = {intInRange(par("sendQueue"), 1), intInRange(par("sendBuffer"), 1),
                  intInRange(par("receiveBuffer"), 1), toDuration(doubleInRange(par("timeoutMargin"), 0, 64))};
        host = HostDccp::of(*this);
        routes.emplace(*this);
    }

    void handleMessage(cMessage *message) override
    {
        if (!Timer::run(message))
            host->receive(*this, *std::unique_ptr<Packet>(check_and_cast<Packet *>(message)));
    }

    void onHostDown() override
    {
        for (DccpConnection& connection : connections)
            connection.onHostDown();
        tellHostDown();
    }

    void onHostUp() override { host->reopenSockets(*this); }

  private:
    IConnection& connectToPeer(const UdpPeer& peer, IConnection::IListener& listener) override
    {
        Enter_Method("connect");
        host->openSocket(*this, versionOf(peer.first));
        DccpConnection& connection = add({{}, host->freePort(), peer.first, peer.second}, protocol::Role::Client);
        connection.attach(listener);
        return connection;
    }

    void listenForPeers(PeerAcceptor acceptor) override { acceptOn(serverPort(), std::move(acceptor)); }
    const LocalRoutes& localRoutes() const override { return routes.value(); }

    void acceptOn(int port, PeerAcceptor acceptor)
    {
        Enter_Method("listen");
        for (const IpVersion version : {IpVersion::V4, IpVersion::V6})
            if (findIpModule(*getContainingNode(this), version) != nullptr)
                host->openSocket(*this, version);
        const auto onRequest = [this, acceptor = std::move(acceptor)](const DccpAddresses& addresses,
                                                                      const protocol::dccp::Header& request) {
            const cContextSwitcher context(this);
            DccpConnection& connection = add(addresses, protocol::Role::Server);
            IConnection::IListener *listener = acceptor(connection, {addresses.peer, addresses.peerPort});
            if (listener == nullptr) {
                remove(connection);
                return false;
            }
            connection.attach(*listener);
            connection.receive(request, nullptr);
            return true;
        };
        if (!host->listen(port, onRequest))
            throw cRuntimeError("The host's DCCP port %d is already taken", port);
    }

    DccpConnection& add(const DccpAddresses& addresses, protocol::Role role)
    {
        if (cModule *node = getContainingNode(this); !node->isSubscribed(IPathMtus::reportSignal(), this))
            node->subscribe(IPathMtus::reportSignal(), this);
        return connections.emplace_back(*this, *host, addresses, role, limits,
                                        [this](const DccpConnection& ended) { remove(ended); });
    }

    void remove(const DccpConnection& ended)
    {
        connections.remove_if([&](const DccpConnection& connection) { return &connection == &ended; });
    }

    void receiveSignal(cComponent * /*source*/, simsignal_t /*signal*/, bool /*value*/, cObject * /*details*/) override
    {
        for (DccpConnection& connection : connections)
            connection.onMtuReported();
    }

    DccpConnection::Limits limits;
    std::shared_ptr<HostDccp> host;
    std::optional<LocalRoutes> routes;
    std::list<DccpConnection> connections;
};

Define_Module(DccpCarrier);

} // namespace tunnelsim
