#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/carrier/sctp/inet/TunnelSctp.h"
#include "tunnelsim/common/Timer.h"
#include "tunnelsim/contract/ITransport.h"
#include "tunnelsim/protocol/IpVersion.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>

#include <list>

namespace tunnelsim {

/// SCTP in a process, whose packets are the messages of a security layer (RFC 8261). Each association has a session of
/// that layer to itself. INET needs addresses, so both ends take themselves and their peer for the loopback interface.
class EncapsulatedSctp : public TunnelSctp {
  public:
    bool listen(int port, Listener listener) override;
    void whenReachable(TunnelSctpAssociation& association, const std::function<void()>& connect) override;
    std::optional<int> mtuOf(const TunnelSctpAssociation& association) const override;
    void onEnded(const TunnelSctpAssociation& association) override;

  protected:
    void handleMessage(cMessage *message) override;
    void transmit(Packet *packet, const TunnelSctpAssociation *sender) override;

  private:
    struct Session : IConnection::IListener {
        explicit Session(EncapsulatedSctp& owner) : owner(owner) {}

        void onOpened() override;
        void onReceived(const ChunkPtr& data, const Delivery& /*delivery*/) override { owner.receive(*this, data); }
        void onPacketBytesChanged() override;
        void onPeerClosed() override;
        void onClosed(const std::string& failure) override;

        int mtu() const;
        void cutOff(const std::string& reason);

        EncapsulatedSctp& owner;
        IConnection *connection = nullptr;
        /// Null before a server's INIT, and after the association's end.
        TunnelSctpAssociation *association = nullptr;
        std::function<void()> connect;
        bool hasSentLastWord = false;
        /// A host that goes down ends the session before this.
        Timer closeTimer{owner, "close", [this] { connection->close(); }};
    };

    void receive(Session& session, const ChunkPtr& data);
    void join(Session& session, TunnelSctpAssociation& association);

    std::list<Session> sessions;
    std::map<const TunnelSctpAssociation *, Session *> sessionsByAssociation;
    /// That of the packet that is being processed.
    Session *receiving = nullptr;
};

Define_Module(EncapsulatedSctp);

bool EncapsulatedSctp::listen(int port, Listener listener)
{
    transportBelow(this).listen([this](IConnection& offered) {
        Session& session = sessions.emplace_back(*this);
        session.connection = &offered;
        return &session;
    });
    return TunnelSctp::listen(port,
                              [this, listener = std::move(listener)](TunnelSctpAssociation& association,
                                                                     const L3Address& local, const L3Address& peer) {
                                  join(*receiving, association);
                                  listener(association, local, peer);
                              });
}

void EncapsulatedSctp::whenReachable(TunnelSctpAssociation& association, const std::function<void()>& connect)
{
    Session& session = sessions.emplace_back(*this);
    join(session, association);
    session.connect = connect;
    session.connection = &transportBelow(this).connect(session);
}

void EncapsulatedSctp::join(Session& session, TunnelSctpAssociation& association)
{
    session.association = &association;
    sessionsByAssociation[&association] = &session;
}

std::optional<int> EncapsulatedSctp::mtuOf(const TunnelSctpAssociation& association) const
{
    return sessionsByAssociation.at(&association)->mtu();
}

// The end that sends SHUTDOWN COMPLETE keeps its session until the peer closes, so that it can send that chunk again.
void EncapsulatedSctp::onEnded(const TunnelSctpAssociation& association)
{
    const auto entry = sessionsByAssociation.extract(&association);
    if (entry.empty())
        return;
    entry.mapped()->association = nullptr;
    if (!entry.mapped()->hasSentLastWord)
        entry.mapped()->closeTimer.setAfter(0);
}

void EncapsulatedSctp::handleMessage(cMessage *message)
{
    if (!Timer::run(message))
        TunnelSctp::handleMessage(message);
}

void EncapsulatedSctp::receive(Session& session, const ChunkPtr& data)
{
    Enter_Method_Silent();
    auto *packet = new Packet("SCTP", data);
    packet->addTag<PacketProtocolTag>()->setProtocol(&Protocol::sctp);
    const auto addresses = packet->addTag<L3AddressInd>();
    addresses->setSrcAddress(Ipv4Address::LOOPBACK_ADDRESS);
    addresses->setDestAddress(Ipv4Address::LOOPBACK_ADDRESS);
    packet->setArrival(getId(), findGate("ipIn"));
    receiving = &session;
    TunnelSctp::handleMessage(packet);
    receiving = nullptr;
}

void EncapsulatedSctp::transmit(Packet *packet, const TunnelSctpAssociation *sender)
{
    const auto known = sessionsByAssociation.find(sender);
    if (Session *session = sender == nullptr                      ? receiving
                           : known != sessionsByAssociation.end() ? known->second
                                                                  : nullptr) {
        session->hasSentLastWord =
            typeOf(*packet->peekAtFront<sctp::SctpHeader>()->peekLastChunk()) == SctpChunkType::ShutdownComplete;
        session->connection->send(packet->peekData(), {});
    }
    delete packet;
}

void EncapsulatedSctp::Session::onOpened()
{
    if (!connect || association == nullptr)
        return;
    // INET tells associations apart by their addresses and ports, so no two clients of a server may have one port.
    constexpr int FIRST_PORT = 10000;
    constexpr int PORTS = 50000;
    owner.nextEphemeralPort = FIRST_PORT + association->assocId % PORTS;
    connect();
}

void EncapsulatedSctp::Session::onPacketBytesChanged()
{
    if (association != nullptr)
        association->receiveTooBig(Ipv4Address::LOOPBACK_ADDRESS, mtu());
}

void EncapsulatedSctp::Session::onPeerClosed()
{
    cutOff("the peer has closed the session below SCTP");
    closeTimer.setAfter(0);
}

void EncapsulatedSctp::Session::onClosed(const std::string& failure)
{
    cutOff(failure);
    owner.sessions.remove_if([this](const Session& other) { return &other == this; });
}

int EncapsulatedSctp::Session::mtu() const
{
    return static_cast<int>(connection->packetBytes()) + protocol::ipHeaderBytes(protocol::IpVersion::V4);
}

void EncapsulatedSctp::Session::cutOff(const std::string& reason)
{
    if (association != nullptr)
        association->user->onCutOff(reason);
}

} // namespace tunnelsim
