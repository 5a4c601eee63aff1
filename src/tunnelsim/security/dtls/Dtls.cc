#include "tunnelsim/security/dtls/Dtls.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/security/dtls/DtlsAssociation.h"
#include "tunnelsim/security/tls/rules/RecordSize.h"

namespace tunnelsim {

Define_Module(Dtls);

namespace {
const simsignal_t HANDSHAKE_BYTES_SIGNAL = cComponent::registerSignal("handshakeBytesSent");
const simsignal_t HEARTBEAT_BYTES_SIGNAL = cComponent::registerSignal("heartbeatBytesSent");
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");
const simsignal_t HANDSHAKE_MESSAGE_SIGNAL = cComponent::registerSignal("handshakeMessage");
const simsignal_t REKEY_PAUSE_SIGNAL = cComponent::registerSignal("rekeyPause");
} // namespace

void Dtls::initialize(int stage)
{
    SecurityLayer::initialize(stage);
    if (stage == INITSTAGE_LOCAL) {
        if (dynamic_cast<IDatagrams *>(moduleBelow(this)) != nullptr)
            below = &transportBelow<IDatagrams>(this);
        settings = std::make_unique<DtlsParameters>(*this, below == nullptr, ipVersionOf(*moduleBelow(this)));
        process = Work::ofProcess(*this);
        process.require(protocol::allOperations(settings->tls.settings), par("suite"));
    }
    else if (stage == INITSTAGE_NETWORK_LAYER && below == nullptr)
        checkSctp();
}

void Dtls::checkSctp()
{
    const Service carrier = serviceBelow();
    if (!carrier.isSctp)
        throw cRuntimeError("The gate lower must lead to a UdpCarrier or an SctpCarrier, not to %s",
                            moduleBelow(this)->getFullPath().c_str());
    if (!par("recordMac").boolValue() && !carrier.authenticates)
        refuse(par("recordMac"), "must be true while the carrier's authentication is off: nothing would protect the "
                                 "records' integrity");
}

Service Dtls::service() const
{
    Service service;
    service.maxMessageBytes = service.maxWriteBytes = protocol::MAX_RECORD_PLAINTEXT;
    service.writeLimitCause = "the most that a DTLS record holds";
    service.followsPathMtu = true;
    if (below != nullptr) {
        service.reliable = service.ordered = false;
        service.controlsCongestion = serviceBelow().controlsCongestion;
        service.dropsLongMessages = serviceBelow().dropsLongMessages;
        return service;
    }
    const Service sctp = serviceBelow();
    service.streams = sctp.streams;
    service.weighted = sctp.weighted;
    service.keepWithin(sctp, protocol::DTLS_HEADER_BYTES + protocol::MAX_CIPHER_OVERHEAD);
    return service;
}

IConnection& Dtls::connect(IConnection::IListener& listener)
{
    Enter_Method("connect");
    return below != nullptr ? clients.emplace_back(*this, listener) : SecurityLayer::connect(listener);
}

void Dtls::listen(Acceptor acceptor)
{
    Enter_Method("listen");
    if (below != nullptr)
        server = std::make_unique<DtlsServer>(*this, std::move(acceptor));
    else
        SecurityLayer::listen(std::move(acceptor));
}

std::unique_ptr<StackedConnection> Dtls::makeConnection(protocol::Role role)
{
    return std::make_unique<DtlsAssociation>(*this, role);
}

int Dtls::recordBytesOf(const ChunkPtr& message) const
{
    if (lengthOf(message) > protocol::MAX_RECORD_PLAINTEXT)
        throw cRuntimeError(this, "A message of %" PRId64 " bytes does not fit a DTLS record, which holds %d",
                            lengthOf(message), protocol::MAX_RECORD_PLAINTEXT);
    return static_cast<int>(lengthOf(message));
}

void Dtls::recordSent(const dtls::Record& record)
{
    emit(record.content == protocol::Content::ApplicationData ? DATA_BYTES_SIGNAL
         : record.isHeartbeat()                               ? HEARTBEAT_BYTES_SIGNAL
                                                              : HANDSHAKE_BYTES_SIGNAL,
         record.wireBytes);
    record.forEachFragment([this](const dtls::Fragment& fragment) {
        if (fragment.offset == 0)
            process.then([this, type = static_cast<int>(fragment.content)] { emit(HANDSHAKE_MESSAGE_SIGNAL, type); });
    });
}

void Dtls::recordPause(simtime_t duration)
{
    process.then([this, pausedAt = simTime() - duration] { emit(REKEY_PAUSE_SIGNAL, simTime() - pausedAt); });
}

void Dtls::remove(const DtlsClient& client)
{
    clients.remove_if([&](const DtlsClient& other) { return &other == &client; });
}

void Dtls::transmit(int socket, dtls::Datagram datagram, Ecn ecn)
{
    for (const dtls::Record& record : datagram.records)
        recordSent(record);
    const UdpPeer peer = toPeer(datagram.to);
    const bool dontFragment = datagram.dontFragment;
    const Ptr<const DtlsDatagram> chunk = toChunk(std::move(datagram));
    auto *packet = new Packet(chunk->getContent(), chunk);
    requestEcn(*packet, ecn);
    below->sendTo(socket, peer, packet, dontFragment);
}

void Dtls::record(const dtls::Event& event, int epoch)
{
    using Kind = dtls::Event::Kind;
    const auto tell = [this](const char *signal, auto value) { emit(registerSignal(signal), value); };
    const auto drop = [&](const char *signal, const char *reason) {
        EV_INFO << "Dropping a record, because " << reason << "\n";
        tell(signal, true);
    };
    const auto rekeyed = [epoch] { return "Re-keyed: epoch " + std::to_string(epoch); };
    const cContextSwitcher context(this);
    const simtime_t duration = toSimTime(event.duration);
    switch (event.kind) {
    case Kind::HandshakeDone:
        announce(*this, epoch > 1 && !settings->tls.settings.suite->isTls13() ? rekeyed() : "DTLS is up");
        process.then([tell, startedAt = simTime() - duration] { tell("handshakeTime", simTime() - startedAt); });
        tell("handshakeResumed", event.value != 0);
        break;
    case Kind::KeysUpdated:
        announce(*this, rekeyed());
        tell("keysUpdated", true);
        break;
    case Kind::PathMtuFound:
        announce(*this, "The path's MTU is " + std::to_string(event.value));
        tell("pathMtu", event.value);
        tell("probes", event.probes);
        tell("discoveryTime", duration);
        break;
    case Kind::AddressVerified:
        announce(*this, "Handover: the peer's new address is verified");
        tell("verifyTime", duration);
        break;
    case Kind::PeerDead:
        announce(*this, "The peer does not answer");
        tell("peerDead", duration);
        break;
    case Kind::FlightRepeated:
        EV_INFO << "Repeating the handshake's last flight\n";
        tell("flightRepeated", true);
        break;
    case Kind::Replayed: drop("replayed", "it has been received before"); break;
    case Kind::BadMac: drop("badMac", "its MAC is wrong"); break;
    case Kind::WrongEpoch: drop("wrongEpoch", "the keys of its epoch are not held"); break;
    case Kind::OverlongHeartbeat: drop("overlongHeartbeat", "its heartbeat claims more bytes than it has"); break;
    case Kind::AfterClose: drop("afterClose", "it came after close-notify"); break;
    case Kind::UnwantedHeartbeat: drop("unwantedHeartbeat", "this end allows no heartbeat requests"); break;
    }
}

} // namespace tunnelsim
