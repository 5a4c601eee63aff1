#include "tunnelsim/security/quic/QuicConnection.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/RandomBits.h"
#include "tunnelsim/security/quic/Quic.h"

namespace tunnelsim {

namespace {
const simsignal_t WINDOW_SIGNAL = cComponent::registerSignal("window");
const simsignal_t ROUND_TRIP_SIGNAL = cComponent::registerSignal("roundTrip");

/// Zero while it is only a guess.
simtime_t measuredRoundTrip(const quic::SendControl& path)
{
    return path.roundTrip.isMeasured ? toSimTime(path.roundTrip.smoothed) : SIMTIME_ZERO;
}
} // namespace

QuicConnection::QuicConnection(Quic& module, protocol::Role role, protocol::Address peer, uint64_t identifier)
    : LayerConnection(module), module(module), role(role), route(module.routeTo(peer)),
      endpoint(
          role, module.settings,
          {peer, module.limitOf(route), identifier, module.tls.ticketBytes, [&module] { return randomBits(module); }},
          protocolTime()),
      identifier(identifier), tlsWork(module.work, role), updateTimer(module, "update", [this] { update(); })
{
    module.status.follow([this] { return phase(); }, this);
}

void QuicConnection::start(IListener& listener)
{
    above = &listener;
    transmit();
}

std::string QuicConnection::phase() const
{
    if (!endpoint.isEstablished())
        return endpoint.tls().phase();
    return opp_stringf("window %.0f kB, path MTU %d\npeer %s", static_cast<double>(endpoint.path().window()) / 1e3,
                       endpoint.pathMtu(), toPeer(endpoint.peer()).first.str().c_str());
}

// From above

SenderState QuicConnection::senderState() const
{
    const quic::SendControl& path = endpoint.path();
    return {hasOpened() ? endpoint.limit() : SendLimit::Handshake, endpoint.unsentBytes(),
            SenderState::Recovery{path.window(), path.inFlightBytes(), measuredRoundTrip(path), path.progress(),
                                  timeouts, retransmissions}};
}

void QuicConnection::setReceiving(bool enabled)
{
    if (enabled && !isReceiving())
        updateSoon();
    LayerConnection::setReceiving(enabled);
}

void QuicConnection::discard()
{
    endpoint.close(true);
    updateSoon();
}

// From below

void QuicConnection::receive(const quic::Datagram& datagram, protocol::Address source, Ecn ecn)
{
    endpoint.receive(protocolTime(), datagram, source, ecn);
    // Ends that cannot agree are a mistake in the settings, not a result.
    if (!endpoint.tls().failure().empty())
        throw cRuntimeError(&module, "QUIC's TLS failed: %s", endpoint.tls().failure().c_str());
    module.tls.keepTicket(endpoint.tls().receivedTicketBytes());
    module.emit(WINDOW_SIGNAL, endpoint.path().window());
    if (endpoint.path().roundTrip.isMeasured)
        module.emit(ROUND_TRIP_SIGNAL, measuredRoundTrip(endpoint.path()));
    update();
}

void QuicConnection::followRoute()
{
    const std::optional<LocalRoute> current = module.routeTo(endpoint.peer());
    const std::optional<LocalRoute> before = std::exchange(route, current);
    if (!current || current == before)
        return;
    endpoint.onRouteChanged(protocolTime(), module.limitOf(current), !before || before->source != current->source);
    updateSoon();
}

void QuicConnection::noteReportedMtu(protocol::Address peer, int mtu)
{
    if (peer == endpoint.peer() && mtu < endpoint.pathMtu())
        reportedMtu = mtu;
}

// Acting on what has changed

void QuicConnection::update()
{
    transmit();
    if (!hasFailed())
        tellAbove();
    if (hasOpened() && !isClosing() && std::exchange(toldPacketBytes, packetBytes()) != packetBytes())
        above->onPacketBytesChanged();
    if (endpoint.hasEnded())
        end(hasFailed() ? std::string(failure()) : explainedFailure());
}

std::string QuicConnection::explainedFailure() const
{
    if (endpoint.failure().empty())
        return hasOpened() ? "" : "the peer closed during the handshake";
    if (!reportedMtu)
        return endpoint.failure();
    return opp_stringf("%s. A router reports an MTU of %d bytes, and QUIC's packets have %d. See initialPacketSize",
                       endpoint.failure().c_str(), *reportedMtu, endpoint.pathMtu());
}

void QuicConnection::transmit()
{
    const cContextSwitcher context(&module);
    for (const auto& [record, isOwn] : endpoint.takeHandled())
        isOwn ? tlsWork.onSent(record) : tlsWork.onReceived(record);
    for (quic::Datagram& datagram : endpoint.poll(protocolTime()))
        module.transmit(std::move(datagram));
    for (const quic::Event& event : endpoint.takeEvents())
        record(event);
    if (endpoint.hasEnded())
        updateSoon();
    else if (const protocol::Time deadline = endpoint.deadline(); deadline < toDuration(SIMTIME_MAX))
        updateTimer.setNoLaterThan(toSimTime(deadline));
}

void QuicConnection::record(const quic::Event& event)
{
    using Kind = quic::Event::Kind;
    const auto tell = [owner = &module](const char *signal, auto value) {
        owner->emit(cComponent::registerSignal(signal), value);
    };
    switch (event.kind) {
    case Kind::HandshakeDone:
        announce(module, "QUIC is up");
        module.work.then(
            [tell, from = simTime() - toSimTime(event.duration)] { tell("handshakeTime", simTime() - from); });
        tell("handshakeResumed", endpoint.tls().isResumed());
        break;
    case Kind::Timeout:
        EV_INFO << "No acknowledgement has come in time, so QUIC probes\n";
        timeouts++;
        tell("timeout", true);
        break;
    case Kind::Retransmission:
        retransmissions++;
        tell("retransmission", true);
        break;
    case Kind::Marked: tell("marked", true); break;
    case Kind::AmplificationLimit:
        EV_INFO << "The server has sent three times what it has received, and waits for the client\n";
        tell("amplificationLimit", true);
        break;
    case Kind::MtuFound: tell("pathMtu", endpoint.pathMtu()); break;
    case Kind::Migrated:
        announce(module, "Migration: the client's new address is validated");
        tell("verifyTime", toSimTime(event.duration));
        break;
    case Kind::TooLarge: tell("tooLarge", true); break;
    }
}

void QuicConnection::open()
{
    if (above == nullptr)
        above = module.acceptor(*this);
    toldPacketBytes = packetBytes();
    if (above != nullptr)
        reportOpened();
    else
        abort();
}

void QuicConnection::end(const std::string& reason)
{
    module.status.end(this, reason);
    if (!reason.empty() && !hasFailed())
        module.emit(cComponent::registerSignal("sessionFailed"), true);
    reportEnd(reason);
    module.remove(identifier);
}

} // namespace tunnelsim
