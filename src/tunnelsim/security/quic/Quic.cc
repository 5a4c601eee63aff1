#include "tunnelsim/security/quic/Quic.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/IpParameters.h"
#include "tunnelsim/common/RandomBits.h"
#include "tunnelsim/security/quic/MasqueConnection.h"
#include "tunnelsim/security/quic/QuicDatagram_m.h"
#include "tunnelsim/security/quic/StreamsConnection.h"

namespace tunnelsim {

Define_Module(Quic);

namespace {
const simsignal_t HANDSHAKE_BYTES_SIGNAL = cComponent::registerSignal("handshakeBytesSent");
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");
const simsignal_t CONTROL_BYTES_SIGNAL = cComponent::registerSignal("controlBytesSent");

protocol::Duration intervalOrNever(const cPar& parameter)
{
    return positiveTimeParameter(parameter) == SIMTIME_MAX ? protocol::Duration::max()
                                                           : toDuration(doubleInRange(parameter, 1e-3, 1e6));
}
} // namespace

void Quic::initialize(int stage)
{
    SimpleModule::initialize(stage);
    if (stage != INITSTAGE_LOCAL)
        return;
    carrier = &transportBelow<IDatagrams>(this);
    readSettings();
    work = Work::ofProcess(*this);
    work.require(protocol::allOperations(settings.tls), par("suite"));
    protection = protocol::recordOperations(*settings.tls.suite);
    WATCH(status);
}

void Quic::readSettings()
{
    tls = readTlsParameters(*this);
    if (const protocol::CipherSuite& suite = *tls.settings.suite; !suite.isTls13() || suite.cipher.tagBytes < 16)
        refuse(par("suite"), "must be a suite of TLS 1.3 with a full tag, such as TLS_AES_128_GCM_SHA256");
    settings.tls = tls.settings;
    settings.tls.dialect = protocol::Dialect::Lean;
    settings.headerBytes = protocol::ipAndUdpBytes(ipVersionOf(*moduleBelow(this)));
    isTunnel = par("isTunnel");
    intInRange(par("streams"), 1, 65535);
    if (!par("congestionControl").stdstringValue().empty())
        settings.controller = parseParameter(par("congestionControl"), protocol::controllerNamed);
    parseParameter(par("scheduler"), protocol::makeScheduler);
    settings.scheduler = par("scheduler").stdstringValue();
    settings.initialPacketBytes =
        static_cast<int>(intInRange(par("initialPacketSize"), quic::LEAST_DATAGRAM, quic::MtuSearch::LONGEST));
    settings.discoversPathMtu = par("pathMtuDiscovery");
    settings.usesEcn = par("ecn");
    settings.maxWindow = intInRange(par("maxWindow"), 4096);
    settings.idleTimeout = intervalOrNever(par("maxIdleTimeout"));
    settings.handshakeTimeout = toDuration(doubleInRange(par("handshakeTimeout"), 1e-3, 1e6));
    settings.keepAlivePeriod = intervalOrNever(par("keepAlivePeriod"));
}

Service Quic::service() const
{
    Service service;
    if (!par("isTunnel")) {
        service.streams = static_cast<int>(par("streams").intValue());
        return service;
    }
    service.reliable = service.ordered = false;
    service.maxMessageBytes = MAX_MTU; // What fits is known only later.
    service.followsPathMtu = service.dropsLongMessages = service.wantsBarePackets = true;
    return service;
}

IConnection& Quic::connect(IConnection::IListener& listener)
{
    Enter_Method("connect");
    if (!socket)
        openSocket(false);
    QuicConnection& connection = add(protocol::Role::Client, carrier->server(), randomBits(*this));
    connection.start(listener);
    return connection;
}

void Quic::listen(Acceptor newAcceptor)
{
    Enter_Method("listen");
    acceptor = std::move(newAcceptor);
    openSocket(true);
}

void Quic::openSocket(bool isServer)
{
    // quic-go asks for 7 MiB, which Linux doubles. A program that may open a TUN device gets them.
    carrier->setBuffers(14 << 20);
    socket = carrier->openSocket(isServer, *this);
    carrier->leavePathMtuToSender(*socket);
}

QuicConnection& Quic::add(protocol::Role role, const UdpPeer& peer, uint64_t identifier)
{
    std::unique_ptr<QuicConnection>& connection = connections[identifier];
    if (isTunnel)
        connection = std::make_unique<MasqueConnection>(*this, role, toAddress(peer), identifier);
    else
        connection = std::make_unique<StreamsConnection>(*this, role, toAddress(peer), identifier);
    return *connection;
}

int Quic::limitOf(const std::optional<LocalRoute>& route) const
{
    const int mtu = mtuOf(route);
    const int leastMtu = settings.headerBytes + quic::LEAST_DATAGRAM;
    if (mtu < leastMtu)
        throw cRuntimeError(
            this,
            "QUIC needs an MTU of at least %d bytes, and the interface or tunnel below has %d. Use fewer "
            "layers around it, or a larger MTU",
            leastMtu, mtu);
    return mtu - settings.headerBytes;
}

void Quic::transmit(quic::Datagram datagram)
{
    for (const quic::Packet& packet : datagram.packets) {
        const bool hasData = !packet.frames.empty() && packet.frames.back().hasOptionalLength();
        emit(packet.space != quic::APPLICATION ? HANDSHAKE_BYTES_SIGNAL
             : hasData                         ? DATA_BYTES_SIGNAL
                                               : CONTROL_BYTES_SIGNAL,
             packet.bytes);
        work.compute(protection, packet.bytes);
    }
    const auto chunk = makeShared<QuicDatagram>();
    chunk->setChunkLength(B(datagram.bytes()));
    chunk->setIsTunnel(isTunnel);
    chunk->datagram = std::move(datagram);
    chunk->markImmutable();
    auto *packet = new Packet("QUIC", chunk);
    requestEcn(*packet, chunk->datagram.ecn);
    carrier->sendTo(*socket, toPeer(chunk->datagram.to), packet, true);
}

void Quic::onDatagram(const ChunkPtr& data, const UdpPeer& source)
{
    const cContextSwitcher context(this);
    const auto *chunk = wholeChunk<QuicDatagram>(data);
    if (chunk == nullptr)
        throw cRuntimeError("Received a datagram that is no QUIC. Does the peer use QUIC?");
    if (chunk->isTunnel() != isTunnel)
        throw cRuntimeError("QUIC failed: the two ends differ in isTunnel");
    const quic::Datagram& datagram = chunk->datagram;
    if (connections.count(datagram.connection) == 0) {
        if (!acceptor || !quic::Endpoint::opensConnection(datagram))
            return;
        add(protocol::Role::Server, source, datagram.connection);
    }
    for (const quic::Packet& packet : datagram.packets)
        work.compute(protection, packet.bytes);
    connections.at(datagram.connection)->receive(datagram, toAddress(source), carrier->ecnOfArrival());
}

void Quic::onTooBig(const UdpPeer& peer, int mtu)
{
    for (const auto& [identifier, connection] : connections)
        connection->noteReportedMtu(toAddress(peer), mtu);
}

void Quic::onRoutesChanged()
{
    for (const auto& [identifier, connection] : connections)
        connection->followRoute();
}

void Quic::onHostDown()
{
    while (!connections.empty())
        connections.begin()->second->end(HOST_DOWN);
}

} // namespace tunnelsim
