#include "tunnelsim/security/openvpn/OpenVpnConnection.h"

#include "tunnelsim/common/Clock.h"

namespace tunnelsim {

namespace openvpn = protocol::openvpn;

namespace {
const simsignal_t HANDSHAKE_TIME_SIGNAL = cComponent::registerSignal("handshakeTime");
const simsignal_t HANDSHAKE_BYTES_SIGNAL = cComponent::registerSignal("handshakeBytesSent");
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");
const simsignal_t SESSION_FAILED_SIGNAL = cComponent::registerSignal("sessionFailed");
const simsignal_t RENEGOTIATION_TIME_SIGNAL = cComponent::registerSignal("renegotiationTime");
const simsignal_t KEY_DROP_SIGNAL = cComponent::registerSignal("keyDrop");
const simsignal_t PING_SENT_SIGNAL = cComponent::registerSignal("pingSent");
const simsignal_t PING_RESTART_SIGNAL = cComponent::registerSignal("pingRestart");

Delivery asDatagram(Ecn ecn)
{
    Delivery delivery;
    delivery.ordered = false;
    delivery.maxRetransmissions = 0;
    delivery.ecn = ecn;
    return delivery;
}
} // namespace

OpenVpnConnection::OpenVpnConnection(Shared& shared, protocol::Role role, const Service& carrier)
    : StackedConnection(*shared.module), shared(shared), role(role), overDatagrams(!carrier.reliable),
      tlsWork(shared.work, role), timer(*shared.module, "control", [this] { onTimeout(); }),
      openTimer(*shared.module, "poll", [this] { open(); }), reader(*shared.module, "OpenVPN")
{
    if (shared.settings.format.isTap)
        tap.emplace(*shared.module, shared.innerIpVersion, [this](const auto&...frame) { sendFrame(frame...); });
}

std::string OpenVpnConnection::phase() const
{
    return hasOpened() ? shared.settings.format.crypto.cipher->name : endpoint ? endpoint->phase() : "connecting";
}

// From above

void OpenVpnConnection::send(const ChunkPtr& data, const Delivery& delivery)
{
    if (isClosing())
        return;
    const int frameBytes = static_cast<int>(lengthOf(data)) + shared.settings.format.frameHeaderBytes();
    if (tap)
        tap->send(data, frameBytes, delivery.ecn);
    else
        sendFrame(openvpn::Opcode::Data, frameBytes, data, delivery.ecn);
}

void OpenVpnConnection::sendFrame(openvpn::Opcode opcode, int frameBytes, const ChunkPtr& data, Ecn ecn)
{
    const std::vector<openvpn::Packet> packets = endpoint->protect(opcode, frameBytes, protocolTime());
    if (packets.empty())
        shared.module->emit(KEY_DROP_SIGNAL, true);
    for (const openvpn::Packet& packet : packets) {
        shared.work.compute(shared.operations, packet.plaintextBytes);
        write(packet, data, ecn);
    }
    watchKeyLimits();
}

void OpenVpnConnection::watchKeyLimits()
{
    if (endpoint->keyWornAt() != protocol::Time::max() && !isClosing())
        timer.setNoLaterThan(toSimTime(endpoint->keyWornAt()));
}

int64_t OpenVpnConnection::packetBytes() const
{
    return shared.settings.format.longestInOne(static_cast<int>(below->packetBytes()));
}

void OpenVpnConnection::sendClose()
{
    if (overDatagrams && !endpoint->peerHasLeft())
        for (const openvpn::Packet& packet : endpoint->exitNotice(protocolTime()))
            write(packet);
    stopTimers();
    below->close();
}

void OpenVpnConnection::discard()
{
    stopTimers();
    below->abort();
}

void OpenVpnConnection::stopTimers()
{
    timer.cancel();
    if (tap)
        tap->stop();
}

// From below

void OpenVpnConnection::onOpened()
{
    startedAt = simTime();
    endpoint.emplace(role, shared.settings, protocolTime());
    update();
}

void OpenVpnConnection::onReceived(const ChunkPtr& data, const Delivery& delivery)
{
    reader.read(data, [&](const OpenVpnPacket& packet) {
        if (!hasFailed())
            onPacket(packet, delivery.ecn);
    });
}

void OpenVpnConnection::onPacket(const OpenVpnPacket& packet, Ecn ecn)
{
    const bool isReset = packet.packet.opcode == openvpn::Opcode::HardReset;
    if (!std::exchange(heardPeer, true) && !isReset && !packet.packet.beginsRetry && role == protocol::Role::Server) {
        fail("a straggler of a session that has ended");
        return;
    }
    if (isReset && packet.getOptions() != shared.settings.description())
        throw cRuntimeError(shared.module, "OpenVPN failed: this end has %s, and the peer %s",
                            shared.settings.description().c_str(), packet.getOptions());
    if (shared.settings.overStream) // it reads packet by packet, where the carrier has charged for many at once
        shared.work.systemCalls(1, 0);
    using Arrival = openvpn::Endpoint::Arrival;
    const Arrival arrival = endpoint->receive(packet.packet, protocolTime());
    if (endpoint->peerHasLeft())
        onPeerClosed();
    else if (arrival == Arrival::Dropped)
        shared.module->emit(KEY_DROP_SIGNAL, true);
    else if (arrival != Arrival::Control) {
        shared.work.compute(shared.operations, packet.packet.plaintextBytes);
        watchKeyLimits();
        if (arrival == Arrival::Frame && hasOpened() && packet.packet.opcode != openvpn::Opcode::Ping)
            onFrame(packet, ecn);
    }
    else if (!isClosing())
        update();
}

void OpenVpnConnection::onFrame(const OpenVpnPacket& packet, Ecn ecn)
{
    if (tap && !isClosing())
        tap->onFrame(packet.packet.opcode, packet.getData());
    if (packet.getData())
        above->onReceived(packet.getData(), asDatagram(ecn));
}

void OpenVpnConnection::onTimeout()
{
    if (!endpoint->isEstablished())
        EV_INFO << "The control channel has timed out. Its state is: " << endpoint->phase() << "\n";
    update();
}

void OpenVpnConnection::update()
{
    for (const auto& [record, isOwn] : endpoint->takeHandled())
        isOwn ? tlsWork.onSent(record) : tlsWork.onReceived(record);
    // Ends that cannot agree are a mistake in the settings, not a result.
    if (!endpoint->disagreement().empty())
        throw cRuntimeError(shared.module, "OpenVPN's TLS failed: %s", endpoint->disagreement().c_str());
    if (const std::optional<protocol::Duration> took = endpoint->takeRenegotiation()) {
        EV_INFO << "A renegotiation has made a new key.\n";
        shared.module->emit(RENEGOTIATION_TIME_SIGNAL, toSimTime(*took));
    }
    for (const openvpn::Packet& packet : endpoint->poll(protocolTime()))
        write(packet);
    timer.cancel();
    if (endpoint->deadline() < toDuration(SIMTIME_MAX))
        timer.setNoLaterThan(toSimTime(endpoint->deadline()));
    if (endpoint->failure() != openvpn::Endpoint::Failure::None)
        onFailure();
    else if (endpoint->isEstablished() && !hasOpened() && !openTimer.isSet()) {
        recordHandshake();
        openAtNextPoll();
    }
}

void OpenVpnConnection::onFailure()
{
    using Failure = openvpn::Endpoint::Failure;
    const Failure cause = endpoint->failure();
    EV_INFO << "OpenVPN gives up. The state of its control channel is: " << endpoint->phase() << "\n";
    shared.module->emit(cause == Failure::Silence ? PING_RESTART_SIGNAL : SESSION_FAILED_SIGNAL, true);
    if (cause == Failure::Silence)
        fail("the peer has been silent for " + shared.module->par("pingRestart").str());
    else
        fail(cause == Failure::HandshakeTimeout ? "the handshake timed out" : "the renegotiation timed out");
}

void OpenVpnConnection::openAtNextPoll()
{
    if (role == protocol::Role::Server || shared.pollInterval == 0)
        open();
    else
        openTimer.setAfter(shared.pollInterval - fmod(simTime() - startedAt, shared.pollInterval));
}

void OpenVpnConnection::recordHandshake()
{
    announce(*shared.module, "OpenVPN is up");
    shared.work.then(
        [module = shared.module, from = startedAt] { module->emit(HANDSHAKE_TIME_SIGNAL, simTime() - from); });
}

void OpenVpnConnection::write(const openvpn::Packet& packet, const ChunkPtr& data, Ecn ecn)
{
    const auto chunk = makeShared<OpenVpnPacket>();
    chunk->setChunkLength(B(packet.wireBytes + (shared.settings.overStream ? openvpn::LENGTH_FIELD_BYTES : 0)));
    chunk->packet = packet;
    chunk->packet.sender = role;
    chunk->setData(data);
    if (packet.opcode == openvpn::Opcode::HardReset)
        chunk->setOptions(shared.settings.description().c_str());
    chunk->markImmutable();
    if (packet.opcode == openvpn::Opcode::SoftReset)
        EV_INFO << "A soft reset asks for key " << packet.key << ".\n";
    if (packet.opcode == openvpn::Opcode::Ping)
        shared.module->emit(PING_SENT_SIGNAL, true);
    // The last word of a session counts with its first, and must not be abandoned.
    const bool isData = openvpn::isOfDataChannel(packet.opcode) && packet.opcode != openvpn::Opcode::Exit;
    shared.module->emit(isData ? DATA_BYTES_SIGNAL : HANDSHAKE_BYTES_SIGNAL, lengthOf(chunk));
    below->send(chunk, isData ? asDatagram(ecn) : Delivery{});
}

} // namespace tunnelsim
