#include "tunnelsim/security/ipsec/PeerSessions.h"

#include "tunnelsim/common/Milestone.h"

#include <inet/common/stlutils.h>
#include <inet/networklayer/common/NetworkInterface.h>

namespace tunnelsim {

PeerSessions::Session::Session(PeerSessions& all, protocol::Role role, uint64_t number, const Pair& pair)
    : ike(all.daemon, role, IpsecPacket{0, number}, *this), all(all), pair(pair), own(pair.first),
      remote(pair.second, 0)
{
}

UdpPeer PeerSessions::Session::destinationFor(const Ipv4Address& peer) const
{
    return contains(all.peers, remote.first.toIpv4()) ? UdpPeer(peer, 0) : remote;
}

void PeerSessions::Session::follow(const UdpPeer& source)
{
    if (!contains(all.peers, source.first.toIpv4()))
        remote = source;
}

void PeerSessions::Session::transmit(const ChunkPtr& datagram)
{
    const IkePacket& packet = *wholeChunk<IkePacket>(datagram);
    if (!packet.message.isResponse)
        lastAsked = remote.first;
    all.sockets.send(new Packet("IKE", datagram), {own, packet.udpPort}, remote);
}

void PeerSessions::Session::onEstablished()
{
    const bool meetsNat = !contains(all.peers, remote.first.toIpv4());
    if (meetsNat && all.daemon.settings.terms.child.mode == ipsec::Mode::Transport)
        refuse(all.daemon.module->par("mode"), "must be \"tunnel\" where a NAT is on the path");
    isUp = true;
    all.onChange();
}

// An SA for all addresses must outlive any one path. One on which the peer has been heard since is tried first.
void PeerSessions::Session::onUnanswered()
{
    const auto tried = std::find(all.peers.begin(), all.peers.end(), remote.first.toIpv4());
    if (!all.hasLists || remote.first != lastAsked || tried == all.peers.end())
        return;
    const Ipv4Address next = tried + 1 != all.peers.end() ? tried[1] : all.peers.front();
    own = all.sourceTowards(next);
    remote = {next, 0};
}

void PeerSessions::Session::onEnded(const std::string& failure)
{
    if (failure == ipsec::IkeSa::AH_MEETS_NAT)
        refuse(all.daemon.module->par("protocol"), failure);
    isUp = false;
    hasEnded = true;
    if (!all.awaited.empty())
        all.retryTimer.setAfter(0);
    all.onChange();
}

PeerSessions::PeerSessions(IkeDaemon ikeDaemon, std::vector<Ipv4Address> peerAddresses, int furtherSelectors,
                           IIpv4RoutingTable& routes)
    : daemon(std::move(ikeDaemon)), peers(std::move(peerAddresses)), routes(routes),
      hasLists(daemon.module->par("addressLists"))
{
    daemon.settings.terms.selectors =
        furtherSelectors + (hasLists ? static_cast<int>(ownAddresses().size() + peers.size()) : 2);
}

Ipv4Address PeerSessions::sourceTowards(const Ipv4Address& peer) const
{
    const NetworkInterface *out = routes.getInterfaceForDestAddr(peer);
    return out != nullptr ? out->getIpv4Address() : Ipv4Address();
}

std::set<Ipv4Address> PeerSessions::ownAddresses() const
{
    std::set<Ipv4Address> addresses;
    for (const Ipv4Address& peer : peers)
        addresses.insert(sourceTowards(peer));
    return addresses;
}

void PeerSessions::clear()
{
    sessions.clear();
    retryTimer.cancel();
    onChange();
}

void PeerSessions::initiateAll()
{
    const bool isTunnel = daemon.settings.terms.child.mode == ipsec::Mode::Tunnel;
    awaited.clear();
    for (const Ipv4Address& peer : peers)
        awaited.emplace_back(sourceTowards(peer), peer);
    // A tunnel's packets get the address that their route has, whereas others keep whichever they have.
    for (const Ipv4Address& peer : peers)
        for (const Ipv4Address& own : ownAddresses())
            if (!isTunnel && own != sourceTowards(peer))
                awaited.emplace_back(own, peer);
    startAwaited();
    onChange();
}

void PeerSessions::startAwaited()
{
    for (const Pair& pair : awaited)
        sessionFor(pair);
}

PeerSessions::Session *PeerSessions::newestUp(const Pair& pair) const
{
    const auto found = std::find_if(sessions.rbegin(), sessions.rend(),
                                    [&](const auto& session) { return session->isUp && covers(*session, pair); });
    return found != sessions.rend() ? found->get() : nullptr;
}

PeerSessions::Session *PeerSessions::sessionFor(const Pair& pair)
{
    if (Session *session = newestUp(pair))
        return session;
    const auto isUnderWay = [&](const auto& session) { return !session->hasEnded && covers(*session, pair); };
    if (std::none_of(sessions.begin(), sessions.end(), isUnderWay))
        add(protocol::Role::Client, newIkeSession(*daemon.module, ++started), pair)
            .ike.initiate({toAddress({pair.first, 0}), toAddress({pair.second, 0})});
    return nullptr;
}

PeerSessions::Session *PeerSessions::numbered(uint64_t number)
{
    for (const auto& session : sessions)
        if (session->ike.header().session == number && !session->hasEnded)
            return session.get();
    return nullptr;
}

PeerSessions::Session& PeerSessions::add(protocol::Role role, uint64_t number, const Pair& pair)
{
    sessions.erase(std::remove_if(sessions.begin(), sessions.end(), [](const auto& old) { return old->hasEnded; }),
                   sessions.end());
    return *sessions.emplace_back(std::make_unique<Session>(*this, role, number, pair));
}

// The address that the initiator gives stands for its identity, which a NAT does not change.
PeerSessions::Session *PeerSessions::accept(const IkePacket& packet, const Ipv4Address& own, const Ipv4Address& source)
{
    const Ipv4Address given(packet.message.source.ip);
    const Ipv4Address peer = contains(peers, source) ? source : given.isUnspecified() ? peers.front() : given;
    if (!contains(peers, peer)) {
        EV_WARN << peer << " is turned away, because it is not in peerAddress.\n";
        return nullptr;
    }
    if (peer != source && peers.size() > 1)
        refuse(daemon.module->par("peerAddress"), "must be a single address if the peer is behind a NAT");
    return &add(protocol::Role::Server, packet.session, {own, peer});
}

void PeerSessions::receive(const IkePacket& packet, const Ipv4Address& own, const UdpPeer& source)
{
    Session *session = numbered(packet.session);
    if (session == nullptr && packet.startsSession)
        session = accept(packet, own, source.first.toIpv4());
    if (session == nullptr || packet.message.kind == ipsec::IkeMessage::Kind::NatKeepAlive)
        return;
    if (packet.udpPort == NAT_TRAVERSAL_PORT || (packet.startsSession && !session->isUp)) {
        session->own = own;
        session->remote = source;
    }
    ipsec::Ends ends{toAddress({own, 0}), toAddress(source)};
    // A message that was sent again on another path names the first one, and that is no sign of a NAT.
    if (contains(peers, Ipv4Address(packet.message.source.ip)) && contains(peers, source.first.toIpv4()) &&
        routes.isLocalAddress(Ipv4Address(packet.message.destination.ip)))
        ends = {packet.message.destination, packet.message.source};
    session->ike.receive(packet, ends);
}

void PeerSessions::onChange()
{
    const auto up = std::count_if(sessions.begin(), sessions.end(), [](const auto& session) { return session->isUp; });
    daemon.module->emit(cComponent::registerSignal("associations"), static_cast<intval_t>(2 * up));
    const auto isUp = [&](const Pair& pair) { return newestUp(pair) != nullptr; };
    if (!awaited.empty() && std::all_of(awaited.begin(), awaited.end(), isUp)) {
        awaited.clear();
        daemon.module->emit(readySignal(), true);
    }
}

} // namespace tunnelsim
