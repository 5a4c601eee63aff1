#include "tunnelsim/security/dtls/DtlsConnection.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/security/dtls/Dtls.h"

namespace tunnelsim {

namespace {
const simsignal_t OVERFLOW_SIGNAL = cComponent::registerSignal("overflow");
const simsignal_t ICMP_ERROR_SIGNAL = cComponent::registerSignal("icmpError");
const simsignal_t SESSION_FAILED_SIGNAL = cComponent::registerSignal("sessionFailed");

/// For a session that starts while the host has no route.
constexpr int ETHERNET_MTU = 1500;
} // namespace

DtlsConnection::DtlsConnection(Dtls& module)
    : LayerConnection(module), module(module), updateTimer(module, "update", [this] { update(); }),
      renegotiationTimer(module, "renegotiate",
                         [this] {
                             endpoint->renegotiate(protocolTime());
                             update();
                         }),
      inbox(module.parameters().receiveBuffer)
{
}

void DtlsConnection::startSession(protocol::Role role, int newSocket, dtls::Address peer, uint32_t connectionId)
{
    const DtlsParameters& parameters = module.parameters();
    socket = newSocket;
    hasNewSocket = hasOpened();
    if (parameters.endpoint.heartbeat.discoversPathMtu)
        module.carrier().leavePathMtuToSender(socket);
    route = module.carrier().routeTo(toPeer(peer));
    const int mtu = std::min(parameters.mtu, route ? route->mtu : ETHERNET_MTU);
    const dtls::Endpoint::Start start{peer, mtu, randomBits(module), connectionId, parameters.tls.ticketBytes};
    endpoint = std::make_unique<dtls::Endpoint>(role, parameters.endpoint, start, protocolTime());
    work = DtlsWork(module.work(), role, *parameters.tls.settings.suite);
    renegotiationTimer.cancel();
    showStatus();
    transmit();
}

// From above

bool DtlsConnection::isWritable() const
{
    return LayerConnection::isWritable() && module.carrier().isWritable(socket, toPeer(endpoint->peer()));
}

void DtlsConnection::send(const ChunkPtr& data, const Delivery& delivery)
{
    const int bytes = module.recordBytesOf(data);
    if (isClosing() || !endpoint->isEstablished() || !endpoint->failure().empty())
        return;
    endpoint->send(protocolTime(), bytes, data);
    transmit(delivery.ecn);
}

void DtlsConnection::setReceiving(bool enabled)
{
    if (enabled && !isReceiving())
        updateTimer.setNoLaterThan(simTime());
    LayerConnection::setReceiving(enabled);
}

void DtlsConnection::sendClose()
{
    closedBy = simTime() + toSimTime(module.parameters().endpoint.timer.initial);
    endpoint->close();
    transmit();
    updateTimer.setNoLaterThan(simTime());
}

void DtlsConnection::discard()
{
    endpoint->abort();
    transmit();
    updateTimer.setNoLaterThan(simTime());
}

// From below

void DtlsConnection::onRoom()
{
    if (isWritable())
        above->onWritable();
}

void DtlsConnection::receive(const dtls::Record& record, dtls::Address source)
{
    work.onReceived(record);
    endpoint->receive(protocolTime(), record, source);
    update();
}

void DtlsConnection::receiveIcmp(std::optional<int> tooBigFor)
{
    module.emit(ICMP_ERROR_SIGNAL, true);
    if (tooBigFor && module.parameters().endsOnTooBig)
        fail("a router reports an MTU of " + std::to_string(*tooBigFor) +
             " bytes, on which socat exits. Lower the tunnel's mtu, or set actsAsSocat = false");
    else if (tooBigFor)
        endpoint->onTooBig(protocolTime(), *tooBigFor);
    else if (route) // or the error is this host's own, and a check would only bring the next
        endpoint->onUnreachable(protocolTime());
    update();
}

void DtlsConnection::followRoute()
{
    const std::optional<LocalRoute> current = module.carrier().routeTo(toPeer(endpoint->peer()));
    if (std::exchange(route, current) == current || !current)
        return;
    endpoint->onRouteChanged(protocolTime(), std::min(module.parameters().mtu, current->mtu));
    update();
}

// Acting on what has changed

void DtlsConnection::update()
{
    endpoint->onTime(protocolTime());
    transmit();
    // Ends that cannot agree are a mistake in the settings, not a result.
    if (endpoint->cannotAgree())
        throw cRuntimeError(&module, "DTLS failed: %s", endpoint->failure().c_str());
    takeEvents();
    if (above != nullptr)
        tellAbove();
    else if (endpoint->isEstablished())
        abort();

    if (!endpoint->failure().empty()) {
        if (!hasFailed())
            module.emit(SESSION_FAILED_SIGNAL, true);
        if (isClosing() || !startAnotherSession())
            end(std::string(hasFailed() ? failure() : endpoint->failure()));
    }
    else if (isOver())
        end("");
    else if (closedBy > simTime() && closedBy != SIMTIME_MAX)
        updateTimer.setNoLaterThan(closedBy);
}

bool DtlsConnection::isOver() const
{
    return isClosing() && (hasReportedPeerClosed() || simTime() >= closedBy);
}

void DtlsConnection::transmit(Ecn ecn)
{
    for (dtls::Datagram& datagram : endpoint->takeDatagrams()) {
        for (const dtls::Record& record : datagram.records)
            work.onSent(record);
        module.transmit(socket, std::move(datagram), ecn);
    }
    if (endpoint->deadline() < toDuration(SIMTIME_MAX))
        updateTimer.setNoLaterThan(toSimTime(endpoint->deadline()));
}

void DtlsConnection::takeEvents()
{
    module.parameters().tls.keepTicket(endpoint->ticketBytes());
    for (const dtls::Event& event : endpoint->takeEvents()) {
        module.record(event, endpoint->epoch());
        if (event.kind == dtls::Event::Kind::HandshakeDone || event.kind == dtls::Event::Kind::KeysUpdated)
            renegotiationTimer.setAfter(module.parameters().renegotiationInterval);
        if (event.kind == dtls::Event::Kind::HandshakeDone || event.kind == dtls::Event::Kind::AddressVerified) {
            showStatus();
            onPeerConfirmed();
        }
    }
}

void DtlsConnection::showStatus()
{
    module.status.follow(
        [this] {
            return endpoint->phase() + ", path MTU " + std::to_string(endpoint->pathMtu()) +
                   (endpoint->isEstablished() ? "\nverified peer " + toPeer(endpoint->peer()).first.str() : "");
        },
        this);
}

void DtlsConnection::tellAbove()
{
    if (!endpoint->isEstablished() || hasFailed())
        return;
    const int64_t toldBefore = std::exchange(toldPacketBytes, endpoint->packetBytes());
    if (!hasOpened())
        reportOpened();
    else if (toldPacketBytes != toldBefore)
        above->onPacketBytesChanged();
    if (std::exchange(hasNewSocket, false))
        onRoom();

    for (const std::any& data : endpoint->takeData())
        if (!inbox.add(std::any_cast<ChunkPtr>(data), module.carrier().ecnOfArrival()))
            module.emit(OVERFLOW_SIGNAL, true);
    while (isReceiving() && !hasFailed() && !inbox.empty())
        inbox.deliverNext(*above);
    if (endpoint->peerHasClosed() && inbox.empty() && !hasFailed())
        reportPeerClosed();
}

void DtlsConnection::end(const std::string& reason)
{
    module.status.end(this, reason);
    reportEnd(reason);
    remove();
}

} // namespace tunnelsim
