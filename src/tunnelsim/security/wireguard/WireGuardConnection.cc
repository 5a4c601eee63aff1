#include "tunnelsim/security/wireguard/WireGuardConnection.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/RandomBits.h"
#include "tunnelsim/security/wireguard/WireGuard.h"

namespace tunnelsim {

WireGuardConnection::WireGuardConnection(WireGuard& module, uint64_t client, UdpPeer endpoint)
    : LayerConnection(module), module(module), client(client), endpoint(std::move(endpoint)),
      peer(client, module.persistentKeepAlive, [&module] { return randomBits(module); }),
      updateTimer(module, "update", [this] { update(); }), inbox(module.receiveBuffer)
{
    module.status.follow([this] { return phase(); }, this);
}

void WireGuardConnection::start(IListener& listener)
{
    above = &listener;
    peer.sendKeepAlive(protocolTime());
    transmit();
}

std::string WireGuardConnection::phase() const
{
    const std::string keys = !peer.hasSession(protocolTime())
                                 ? "no keys"
                                 : opp_stringf("keys of t = %.0f s", protocol::inSeconds(peer.sessionStart()));
    return (peer.isShakingHands() ? keys + ", awaits Response" : keys) + "\npeer " + endpoint.first.str();
}

// From above

void WireGuardConnection::send(const ChunkPtr& data, const Delivery& delivery)
{
    if (isClosing())
        return;
    const int bytes = wireguard::paddedBytes(static_cast<int>(lengthOf(data)), delivery.deviceMtu);
    peer.send(protocolTime(), bytes, Outgoing{data, delivery.charge, delivery.ecn});
    transmit();
}

SenderState WireGuardConnection::senderState() const
{
    return {peer.isShakingHands() && !peer.hasSession(protocolTime()) ? SendLimit::Handshake : SendLimit::None};
}

void WireGuardConnection::setReceiving(bool enabled)
{
    if (enabled && !isReceiving())
        updateTimer.setNoLaterThan(simTime());
    LayerConnection::setReceiving(enabled);
}

// From below

void WireGuardConnection::receive(const WireGuardPacket& packet, const UdpPeer& source, Ecn ecn)
{
    if (!isClosing() && peer.receive(protocolTime(), packet.message)) {
        if (std::exchange(endpoint, source) != source) {
            announce(module, "Roaming: the peer is now at " + source.first.str());
            module.emit(cComponent::registerSignal("roamed"), true);
        }
        if (packet.getData() && !inbox.add(packet.getData(), ecn))
            module.emit(cComponent::registerSignal("overflow"), true);
    }
    update();
}

// Acting on what has changed

void WireGuardConnection::update()
{
    if (!isClosing()) {
        peer.onTime(protocolTime());
        transmit();
    }
    // A server, which has no listener yet, knows its client from the initiation and can start a handshake itself.
    if (!isClosing() && !hasOpened() && (above == nullptr || peer.hasSession(protocolTime())))
        open();
    while (hasOpened() && isReceiving() && !isClosing() && !inbox.empty())
        inbox.deliverNext(*above);
    if (isClosing())
        end(std::string(failure()));
}

void WireGuardConnection::transmit()
{
    for (wireguard::Message& message : peer.takeMessages())
        module.transmit(std::move(message), endpoint);
    for (const wireguard::Event& event : peer.takeEvents())
        record(event);
    if (peer.deadline() != protocol::Time::max())
        updateTimer.setNoLaterThan(toSimTime(peer.deadline()));
}

void WireGuardConnection::record(const wireguard::Event& event)
{
    using Kind = wireguard::Event::Kind;
    const cContextSwitcher context(&module);
    const auto tell = [owner = &module](const char *signal, auto value) {
        owner->emit(cComponent::registerSignal(signal), value);
    };
    switch (event.kind) {
    case Kind::HandshakeDone:
        announce(module, hasOpened() ? "Re-keyed" : "WireGuard is up");
        module.work.then(
            [tell, from = simTime() - toSimTime(event.duration)] { tell("handshakeTime", simTime() - from); });
        break;
    case Kind::Retried:
        EV_INFO << "The initiation has had no response for 5 s, so another is sent\n";
        tell("handshakeRetried", true);
        break;
    case Kind::GaveUp:
        announce(module, "The peer does not answer");
        tell("sessionFailed", true);
        if (!hasOpened())
            fail("the handshake timed out");
        break;
    case Kind::Dropped: tell("stagedDrop", true); break;
    }
}

void WireGuardConnection::open()
{
    mtu = module.mtuFor(endpoint);
    if (above == nullptr)
        above = module.acceptor(*this);
    if (above != nullptr)
        reportOpened();
    else
        abort();
}

void WireGuardConnection::end(const std::string& reason)
{
    module.status.end(this, reason);
    reportEnd(reason);
    module.remove(client);
}

} // namespace tunnelsim
