#include "tunnelsim/carrier/Carrier.h"
#include "tunnelsim/carrier/SharedPort.h"
#include "tunnelsim/carrier/sctp/SctpConnection.h"
#include "tunnelsim/carrier/sctp/inet/IHostSctp.h"
#include "tunnelsim/common/ParameterEntry.h"
#include "tunnelsim/contract/IChunkProtector.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/packet/Message.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/common/stlutils.h>

namespace tunnelsim {

class SctpCarrier : public Carrier {
  public:
    Service service() const override
    {
        Service service;
        service.maxMessageBytes = service.maxWriteBytes = longestMessage();
        service.writeLimitCause = "because an SCTP message must fit sendBuffer or the receive window, sctp.arwnd";
        service.streams = streams;
        service.weighted = service.isSctp = service.followsPathMtu = true;
        service.isInProcess = ownSctp() != nullptr;
        service.authenticates = readProtection().authenticates(protocol::ChunkKind::Data);
        return service;
    }

    IConnection& connectTo(const Destination& destination, IConnection::IListener& listener) override
    {
        Enter_Method("connect");
        SctpConnection& connection = adopt(hostSctp().createAssociation());
        connection.connect(destination, listener);
        return connection;
    }

    void listenOn(int port, Acceptor acceptor) override
    {
        Listener& own = listeners.emplace_back(Listener{this, std::move(acceptor)});
        SharedPort<Listener>& shared = SharedPort<Listener>::join(
            *this, port, own, ownSctp() != nullptr ? std::nullopt : ClientDirectory::clientIndexOf(*this));
        const auto onInit = [&shared, port](TunnelSctpAssociation& association, const L3Address& local,
                                            const L3Address& peer) {
            const Listener *listener = shared.memberFor(peer, 0);
            (listener != nullptr ? listener : &shared.holder())
                ->carrier->await(association, local, port, listener != nullptr ? listener->acceptor : refuseAll);
        };
        if (&shared.holder() == &own && !hostSctp().listen(port, onInit))
            throw cRuntimeError(this, "SCTP port %d of this host is already in use", port);
    }

  protected:
    void initialize(int stage) override
    {
        Carrier::initialize(stage);
        if (stage == INITSTAGE_LOCAL)
            streams = static_cast<int>(intInRange(par("streams"), 1, 65535));
        else if (stage == INITSTAGE_APPLICATION_LAYER)
            readOptions(); // a mistake should not wait for the first association
    }

    // The associations call their listeners directly, so INET's indications say nothing new.
    void handleMessage(cMessage *message) override { delete message; }

  private:
    struct Listener {
        SctpCarrier *carrier;
        Acceptor acceptor;
    };

    static IConnection::IListener *refuseAll(IConnection& /*offered*/) { return nullptr; }

    void await(TunnelSctpAssociation& association, const L3Address& local, int port, Acceptor acceptor)
    {
        Enter_Method("accept");
        adopt(association).await(local, port, std::move(acceptor));
    }

    /// A carrier that consists of several modules can have one.
    cModule *ownSctp() const { return getParentModule()->getSubmodule("sctp"); }

    IHostSctp& hostSctp() const
    {
        cModule *node = getContainingNode(this);
        auto *sctp = dynamic_cast<IHostSctp *>(ownSctp() != nullptr ? ownSctp() : node->getSubmodule("sctp"));
        if (sctp == nullptr)
            throw cRuntimeError(this, "SCTP needs hasSctp = true and sctp.typename = \"TunnelSctp\" on %s",
                                node->getFullPath().c_str());
        sctp->checkParameters();
        return *sctp;
    }

    int64_t longestMessage() const
    {
        return std::max<int64_t>(par("sendBuffer").intValue(), hostSctp().receiveBufferBytes());
    }

    protocol::ChunkProtection readProtection() const
    {
        const cModule *above = gate("upper$o")->getPathEndGate()->getOwnerModule();
        const protocol::PacketCipher& cipher = parseParameter(par("encryption"), protocol::findPacketCipher);
        if (const auto *protector = dynamic_cast<const IChunkProtector *>(above)) {
            const std::string cause = std::string(" below ") + above->getComponentType()->getName() + ", which decides";
            if (par("authentication").stdstringValue() != "auto")
                refuse(par("authentication"), "must be \"auto\"" + cause + " what is authenticated");
            if (&cipher != &protocol::findPacketCipher("none"))
                refuse(par("encryption"), "must be \"none\"" + cause + " what is encrypted");
            return protector->chunkProtection();
        }
        const bool isWanted = above->getProperties()->get("wantsAuthentication") != nullptr;
        return protocol::ChunkProtection::ofData(
            choose<bool>(par("authentication"), {{"auto", isWanted}, {"on", true}, {"off", false}}), cipher);
    }

    SctpConnection& adopt(TunnelSctpAssociation& association)
    {
        SctpConnection& connection = SctpConnection::of(association, options());
        // The request shows the host's dispatcher where the association's indications go.
        auto *request = new Request("claim", SCTP_C_ACCEPT);
        request->addTag<SctpCommandReq>();
        request->addTag<SocketReq>()->setSocketId(connection.socketId());
        request->addTag<DispatchProtocolReq>()->setProtocol(&Protocol::sctp);
        send(request, "socketOut");
        return connection;
    }

    SctpOptions options()
    {
        SctpOptions options = readOptions();
        options.followsLinux = hostSctp().followsLinux();
        options.paths = hostSctp().pathSettings();
        options.paths.quickFailover = par("quickFailover");
        options.paths.failBack = par("failBack");
        return options;
    }

    SctpOptions readOptions()
    {
        SctpOptions options;
        options.carrier = this;
        options.streams = streams;
        parseParameter(par("scheduler"), protocol::makeScheduler);
        options.scheduler = par("scheduler").stdstringValue();
        options.interleaves = par("interleaving");
        options.sendBuffer = intInRange(par("sendBuffer"), 1, 1 << 30);
        options.reservedBuffer = intInRange(par("reservedBuffer"), 0, options.sendBuffer - 1);
        options.countsMemory = par("sendBufferAccounting").stdstringValue() == "memory";
        options.nagle = par("nagle");
        options.cmt = par("cmt");
        options.protection = readProtection();
        Work::ofKernel(*this).require(PacketProtection::encryptionOf(options.protection), par("encryption"));
        Work::ofKernel(*this).require(PacketProtection::authenticationOf(options.protection), par("authentication"));
        options.localAddresses = readLocalAddresses();
        options.addressChanges = readAddressChanges();
        return options;
    }

    std::vector<L3Address> readLocalAddresses() const
    {
        const cPar& parameter = par("localAddresses");
        std::vector<L3Address> addresses;
        if (parameter.stdstringValue() == "*") {
            const IInterfaceTable *interfaces = L3AddressResolver().interfaceTableOf(getContainingNode(this));
            for (int index = 0; index < interfaces->getNumInterfaces(); index++) {
                const NetworkInterface *interface = interfaces->getInterface(index);
                if (!interface->isLoopback() && !interface->getIpv4Address().isUnspecified())
                    addresses.push_back(inVersion(interface->getIpv4Address(), ipVersionOf(*this)));
            }
            return addresses;
        }
        for (const std::string& text : cStringTokenizer(parameter).asVector())
            if (const L3Address address = ownAddress(parameter, text); !contains(addresses, address))
                addresses.push_back(address);
        return addresses;
    }

    std::vector<AddressChange> readAddressChanges() const
    {
        using Kind = AddressChange::Kind;
        const std::pair<const char *, Kind> kinds[] = {
            {"add", Kind::Add}, {"delete", Kind::Delete}, {"primary", Kind::Primary}};
        const cPar& parameter = par("addressChanges");
        std::vector<AddressChange> changes;
        for (const ParameterEntry& entry : ParameterEntry::readAll(parameter, {"at", "add", "delete", "primary"})) {
            if (!changes.empty() && entry.time("at") < changes.back().time)
                entry.refuse("`at` must not be before that of the change before it");
            const size_t before = changes.size();
            for (const auto& [key, kind] : kinds)
                if (entry.has(key))
                    changes.push_back({entry.time("at"), kind, ownAddress(parameter, entry.text(key))});
            if (changes.size() != before + 1)
                entry.refuse("must have exactly one of add, delete, primary");
        }
        return changes;
    }

    L3Address ownAddress(const cPar& parameter, const std::string& text) const
    {
        const L3Address address = resolveAddress(parameter, text);
        if (!L3AddressResolver().interfaceTableOf(getContainingNode(this))->isLocalAddress(address))
            refuse(parameter, "\"" + text + "\" must be an address of this host");
        return address;
    }

    int streams = 1;
    std::list<Listener> listeners;
};

Define_Module(SctpCarrier);

} // namespace tunnelsim
