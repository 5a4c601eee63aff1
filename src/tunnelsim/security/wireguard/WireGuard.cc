#include "tunnelsim/security/wireguard/WireGuard.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/RandomBits.h"

#include <inet/common/ModuleAccess.h>

namespace tunnelsim {

Define_Module(WireGuard);

using wireguard::Type;

namespace {
const simsignal_t HANDSHAKE_BYTES_SIGNAL = cComponent::registerSignal("handshakeBytesSent");
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");
const simsignal_t KEEP_ALIVE_BYTES_SIGNAL = cComponent::registerSignal("keepAliveBytesSent");
const simsignal_t COOKIE_SENT_SIGNAL = cComponent::registerSignal("cookieSent");

const Algorithms CIPHER{"chacha20-poly1305"};
const Algorithms AGREEMENT{"x25519"};
} // namespace

void WireGuard::initialize(int stage)
{
    SimpleModule::initialize(stage);
    if (stage != INITSTAGE_LOCAL)
        return;
    // Not transportBelow(), through which each datagram would cost a system call.
    carrier = dynamic_cast<IDatagrams *>(moduleBelow(this));
    if (carrier == nullptr)
        throw cRuntimeError("WireGuard needs a UdpCarrier, not %s", moduleBelow(this)->getNedTypeName());
    const cPar& keepAlive = par("persistentKeepalive");
    const bool isOff = keepAlive.doubleValue() == 0 || keepAlive.doubleValue() == INFINITY;
    persistentKeepAlive = isOff ? protocol::Duration::max() : toDuration(doubleInRange(keepAlive, 1, 65535));
    receiveBuffer = intInRange(par("receiveBuffer"), 1);
    work = Work::ofProcess(*this);
    if (work.takesTime())
        for (const Algorithms& fixed : {CIPHER, AGREEMENT})
            work.require(fixed, getContainingNode(this)->par("hasCpu"));

    using Checkers = std::map<std::pair<int, intval_t>, wireguard::CookieChecker>;
    const std::pair device(getContainingNode(this)->getId(), moduleBelow(this)->par("port").intValue());
    cookies = &getSimulationOrSharedDataManager()
                   ->getSharedVariable<Checkers>("tunnelsim::WireGuard::cookies")
                   .try_emplace(device, static_cast<int>(intInRange(par("loadThreshold"), 0)), randomBits(*this))
                   .first->second;
    WATCH(status);
}

Service WireGuard::service() const
{
    constexpr int LONGEST_PAYLOAD = MAX_MTU - protocol::ipAndUdpBytes(IpVersion::V4) - wireguard::DATA_OVERHEAD;
    Service service;
    service.reliable = service.ordered = false;
    service.maxMessageBytes = service.maxWriteBytes = int64_t{LONGEST_PAYLOAD / 16} * 16;
    service.writeLimitCause = "the most that a WireGuard message holds";
    service.followsPathMtu = service.wantsBarePackets = service.isInKernel = true;
    service.ecnMode = EcnMode::Linux;
    return service;
}

IConnection& WireGuard::connect(IConnection::IListener& listener)
{
    Enter_Method("connect");
    if (!connections.empty())
        throw cRuntimeError("A WireGuard client has one key, and so one connection at a time");
    if (!socket)
        openSocket(false);
    const auto key = static_cast<uint64_t>(getId());
    WireGuardConnection& connection = connections.try_emplace(key, *this, key, carrier->server()).first->second;
    connection.start(listener);
    return connection;
}

void WireGuard::listen(Acceptor newAcceptor)
{
    Enter_Method("listen");
    acceptor = std::move(newAcceptor);
    openSocket(true);
}

void WireGuard::openSocket(bool isServer)
{
    socket = carrier->openSocket(isServer, *this);
    carrier->leavePathMtuToSender(*socket);
    carrier->leaveChargesToSender(*socket);
}

int WireGuard::mtuFor(const UdpPeer& peer) const
{
    // It leaves room for IPv6's header, whichever version the path has.
    return mtuOf(carrier->routeTo(peer)) - protocol::ipAndUdpBytes(IpVersion::V6) - wireguard::DATA_OVERHEAD;
}

// Making a key counts as one agreement. That between the two static keys is computed beforehand.
void WireGuard::spendOn(const wireguard::Message& message, int agreements) const
{
    if (message.type == Type::Data)
        work.compute(CIPHER, message.plaintextBytes);
    else if (message.type != Type::CookieReply)
        for (int count = agreements + (message.type == Type::Response ? 1 : 0); count > 0; count--)
            work.compute(AGREEMENT);
}

void WireGuard::transmit(wireguard::Message message, const UdpPeer& peer)
{
    WireGuardConnection::Outgoing outgoing;
    if (auto *held = std::any_cast<WireGuardConnection::Outgoing>(&message.data))
        outgoing = std::move(*held);
    message.data.reset(); // or the packet's socket would stay charged until the message arrives
    emit(outgoing.data                ? DATA_BYTES_SIGNAL
         : message.type == Type::Data ? KEEP_ALIVE_BYTES_SIGNAL
                                      : HANDSHAKE_BYTES_SIGNAL,
         message.wireBytes());
    spendOn(message, 2);
    const auto chunk = makeShared<WireGuardPacket>();
    chunk->setChunkLength(B(message.wireBytes()));
    chunk->setData(outgoing.data);
    chunk->message = std::move(message);
    chunk->markImmutable();
    work.then([this, peer, chunk, ecn = outgoing.ecn, charge = std::move(outgoing.charge)] {
        auto *packet = new Packet(chunk->getContent(), chunk);
        attachCharge(*packet, charge);
        requestEcn(*packet, ecn);
        carrier->sendTo(*socket, peer, packet, false);
    });
}

void WireGuard::onDatagram(const ChunkPtr& data, const UdpPeer& source)
{
    const cContextSwitcher context(this);
    const auto *packet = wholeChunk<WireGuardPacket>(data);
    if (packet == nullptr)
        throw cRuntimeError("Received a datagram that is not WireGuard's. Does the peer use WireGuard?");
    const wireguard::Message& message = packet->message;
    if (message.type == Type::Data || message.type == Type::CookieReply)
        dispatch(*packet, source);
    else if (std::optional<wireguard::Message> reply = cookies->check(protocolTime(), message, toAddress(source))) {
        EV_INFO << "The host is under load, so it asks " << source.first << " for a cookie\n";
        emit(COOKIE_SENT_SIGNAL, true);
        transmit(std::move(*reply), source);
    }
    else {
        dispatch(*packet, source);
        work.then([this] { cookies->onHandled(); });
    }
}

void WireGuard::dispatch(const WireGuardPacket& packet, const UdpPeer& source)
{
    const wireguard::Message& message = packet.message;
    if (acceptor && message.type == Type::Initiation)
        connections.try_emplace(message.client, *this, message.client, source);
    if (const auto connection = connections.find(message.client); connection != connections.end()) {
        spendOn(message, 1);
        connection->second.receive(packet, source, carrier->ecnOfArrival());
    }
}

void WireGuard::onHostDown()
{
    while (!connections.empty())
        connections.begin()->second.end(HOST_DOWN);
}

} // namespace tunnelsim
