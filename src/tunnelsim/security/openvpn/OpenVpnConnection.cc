#include "tunnelsim/security/openvpn/OpenVpnConnection.h"

#include "tunnelsim/common/Clock.h"

namespace tunnelsim {

namespace openvpn = protocol::openvpn;

namespace {
const simsignal_t HANDSHAKE_TIME_SIGNAL = cComponent::registerSignal("handshakeTime");
const simsignal_t HANDSHAKE_BYTES_SIGNAL = cComponent::registerSignal("handshakeBytesSent");
const simsignal_t DATA_BYTES_SIGNAL = cComponent::registerSignal("dataBytesSent");
const simsignal_t SESSION_FAILED_SIGNAL = cComponent::registerSignal("sessionFailed");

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
    : StackedConnection(*shared.module), shared(shared), role(role), overStream(carrier.maxMessageBytes == 0),
      overDatagrams(!carrier.reliable), tlsWork(shared.work, role),
      timer(*shared.module, "control", [this] { onTimeout(); }), openTimer(*shared.module, "poll", [this] { open(); }),
      reader(*shared.module, "OpenVPN")
{
}

std::string OpenVpnConnection::phase() const
{
    return hasOpened() ? shared.settings.crypto.cipher->name : endpoint ? endpoint->phase() : "connecting";
}

// From above

void OpenVpnConnection::send(const ChunkPtr& data, const Delivery& delivery)
{
    if (isClosing())
        return;
    shared.work.compute(shared.operations, lengthOf(data));
    write(endpoint->protect(static_cast<int>(lengthOf(data))), data, delivery.ecn);
}

int64_t OpenVpnConnection::packetBytes() const
{
    return openvpn::payloadThatFits(shared.settings.crypto, static_cast<int>(below->packetBytes()));
}

void OpenVpnConnection::sendClose()
{
    if (overDatagrams && !endpoint->peerHasLeft())
        write(endpoint->exitNotice());
    timer.cancel();
    below->close();
}

void OpenVpnConnection::discard()
{
    timer.cancel();
    below->abort();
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
    if (!std::exchange(heardPeer, true) && !isReset && role == protocol::Role::Server) {
        fail("a straggler of a session that has ended");
        return;
    }
    if (isReset && packet.getDataCipher() != shared.settings.crypto.description())
        throw cRuntimeError(shared.module, "OpenVPN failed: this end has %s, and the peer %s",
                            shared.settings.crypto.description().c_str(), packet.getDataCipher());
    if (overStream) // it reads packet by packet, where the carrier has charged for many at once
        shared.work.systemCalls(1, 0);
    if (endpoint->receive(packet.packet)) {
        shared.work.compute(shared.operations, lengthOf(packet.getData()));
        if (hasOpened())
            above->onReceived(packet.getData(), asDatagram(ecn));
    }
    else if (endpoint->peerHasLeft())
        onPeerClosed();
    else if (!isClosing())
        update();
}

void OpenVpnConnection::onTimeout()
{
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
    for (const openvpn::Packet& packet : endpoint->poll(protocolTime()))
        write(packet);
    timer.cancel();
    if (endpoint->deadline() < toDuration(SIMTIME_MAX))
        timer.setNoLaterThan(toSimTime(endpoint->deadline()));
    if (endpoint->hasTimedOut()) {
        shared.module->emit(SESSION_FAILED_SIGNAL, true);
        fail("the handshake timed out");
    }
    else if (endpoint->isEstablished() && !hasOpened() && !openTimer.isSet()) {
        recordHandshake();
        openAtNextPoll();
    }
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
    chunk->setChunkLength(B(packet.wireBytes + (overStream ? openvpn::LENGTH_FIELD_BYTES : 0)));
    chunk->packet = packet;
    chunk->packet.sender = role;
    chunk->setData(data);
    if (packet.opcode == openvpn::Opcode::HardReset)
        chunk->setDataCipher(shared.settings.crypto.description().c_str());
    chunk->markImmutable();
    shared.module->emit(data ? DATA_BYTES_SIGNAL : HANDSHAKE_BYTES_SIGNAL, lengthOf(chunk));
    below->send(chunk, data ? asDatagram(ecn) : Delivery{});
}

} // namespace tunnelsim
