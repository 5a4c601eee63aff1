#include "tunnelsim/security/ipsec/IkeSession.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/Status.h"

namespace tunnelsim {

namespace {
using Event = ipsec::IkeSa::Event;

/// `inf` is never.
protocol::Duration intervalParameter(const cPar& parameter)
{
    return parameter.doubleValue() == INFINITY ? protocol::Duration::max()
                                               : toDuration(doubleInRange(parameter, 0.001, 1e6));
}

ipsec::IkeTerms readTerms(const cModule& module, const Work& work, const ipsec::Association& child)
{
    ipsec::IkeTerms terms{child};
    terms.group = &parseParameter(module.par("ikeGroup"), ipsec::findIkeGroup);
    terms.certificate = parseParameter(module.par("ikeKey"), ipsec::findIkeKey);
    if (const cPar& size = module.par("ikeCertificateSize"); terms.certificate && size.intValue() != -1)
        terms.certificate->certificateBytes = static_cast<int>(intInRange(size, 1, 60000));
    work.require({terms.group->operation}, module.par("ikeGroup"));
    work.require(terms.toSign(), module.par("ikeKey"));
    work.require(terms.toVerify(), module.par("ikeKey"));
    return terms;
}

template <typename Value> void tell(cComponent& module, const char *signal, Value value)
{
    module.emit(cComponent::registerSignal(signal), value);
}
} // namespace

std::optional<IkeDaemon> IkeDaemon::of(cSimpleModule& module, const ipsec::Association& child)
{
    if (!choose<bool>(module.par("keying"), {{"ikev2", true}, {"static", false}})) {
        if (module.par("forcesUdp"))
            refuse(module.par("forcesUdp"), "needs keying = \"ikev2\"");
        return std::nullopt;
    }
    const Work work = Work::ofProcess(module);
    ipsec::IkeSettings settings{readTerms(module, work, child)};
    settings.firstTimeout = toDuration(doubleInRange(module.par("ikeTimeout"), 0.001, 100));
    settings.retransmissions = static_cast<int>(intInRange(module.par("ikeRetransmissions"), 0, 15));
    settings.rekeyTime = intervalParameter(module.par("childRekeyTime"));
    settings.lifeTime = intervalParameter(module.par("childLifeTime"));
    if (settings.lifeTime <= settings.rekeyTime && settings.lifeTime != protocol::Duration::max())
        refuse(module.par("childLifeTime"), "must be longer than childRekeyTime");
    settings.natKeepAlive = intervalParameter(module.par("natKeepAlive"));
    settings.livenessDelay = intervalParameter(module.par("dpdDelay"));
    settings.replayWindow = static_cast<int>(intInRange(module.par("antiReplayWindow"), 0, 4096));
    settings.forcesUdp = module.par("forcesUdp");
    if (settings.forcesUdp && child.protocol == ipsec::Protocol::Ah)
        refuse(module.par("forcesUdp"), "must be false with AH, which cannot travel in UDP (RFC 3948)");
    return IkeDaemon{&module, work, settings};
}

IkeSession::IkeSession(const IkeDaemon& daemon, protocol::Role role, const IpsecPacket& header, IOwner& owner)
    : daemon(daemon), common(header), owner(owner),
      rules(daemon.settings, role, [module = daemon.module] { return module->dblrand(); }),
      timer(*daemon.module, "IKE", [this] {
          rules.onTime(protocolTime());
          act();
      })
{
}

void IkeSession::initiate(const ipsec::Ends& ends)
{
    rules.initiate(protocolTime(), ends);
    act();
}

void IkeSession::receive(const IkePacket& packet, const ipsec::Ends& ends)
{
    const std::string own = daemon.settings.terms.description();
    if (const std::string peers = packet.message.terms.description(); peers != own)
        throw cRuntimeError(daemon.module, "IPsec failed: this end has %s, and the peer %s", own.c_str(),
                            peers.c_str());
    rules.receive(protocolTime(), packet.message, ends);
    act();
}

void IkeSession::onPathChanged(const ipsec::Ends& ends)
{
    rules.onPathChanged(protocolTime(), ends);
    act();
}

void IkeSession::close()
{
    rules.close(protocolTime());
    act();
}

std::optional<ipsec::ChildSas::Stamp> IkeSession::protect()
{
    const std::optional<ipsec::ChildSas::Stamp> stamp = rules.protect(protocolTime());
    if (!stamp)
        noteKeyless(*daemon.module);
    return stamp;
}

bool IkeSession::admit(const IpsecPayload& payload)
{
    using Verdict = ipsec::ChildSas::Verdict;
    const Verdict verdict = rules.admit(protocolTime(), {payload.getChild(), payload.getSequenceNumber()});
    if (verdict == Verdict::NoKeys)
        noteKeyless(*daemon.module);
    else if (verdict == Verdict::Replayed)
        tell(*daemon.module, "replayDrop", true);
    return verdict == Verdict::Accepted;
}

void IkeSession::noteKeyless(cComponent& module)
{
    tell(module, "keylessDrop", true);
}

void IkeSession::act()
{
    if (rules.deadline() != protocol::Time::max())
        timer.setNoLaterThan(toSimTime(rules.deadline()));
    else
        timer.cancel();
    ipsec::IkeSa::Output output = rules.takeOutput();
    if (output.messages.empty() && output.events.empty())
        return;
    daemon.work.compute(output.operations);
    daemon.work.then([this, alive = std::weak_ptr(life), output = std::move(output)] {
        if (alive.expired())
            return;
        const cContextSwitcher context(daemon.module);
        if (std::count(output.events.begin(), output.events.end(), Event::Retransmitted) > 0)
            owner.onUnanswered();
        for (const ipsec::IkeMessage& message : output.messages)
            transmit(message);
        for (const Event event : output.events)
            report(event);
    });
}

void IkeSession::transmit(const ipsec::IkeMessage& message)
{
    using Kind = ipsec::IkeMessage::Kind;
    const auto chunk = makeShared<IkePacket>();
    chunk->setChunkLength(B(message.wireBytes()));
    static_cast<IpsecPacket&>(*chunk) = common;
    chunk->startsSession = message.kind == Kind::Init && !message.isResponse;
    chunk->udpPort = message.usesSecondPort() ? NAT_TRAVERSAL_PORT : IKE_PORT;
    chunk->message = message;
    chunk->markImmutable();
    const bool isHandshake = message.kind == Kind::Init || message.kind == Kind::Auth;
    tell(*daemon.module,
         isHandshake                          ? "handshakeBytesSent"
         : message.kind == Kind::NatKeepAlive ? "keepAliveBytesSent"
                                              : "upkeepBytesSent",
         message.wireBytes());
    owner.transmit(chunk);
}

void IkeSession::report(Event event)
{
    cSimpleModule& module = *daemon.module;
    switch (event) {
    case Event::Established:
        announce(module, rules.usesUdp() ? "IPsec is up, in UDP" : "IPsec is up");
        tell(module, "handshakeTime", simTime() - startedAt);
        owner.onEstablished();
        break;
    case Event::Rekeyed:
        announce(module, "Re-keyed");
        tell(module, "rekeyed", true);
        break;
    case Event::Moved:
        announce(module, "MOBIKE: the client has a new address");
        tell(module, "moved", true);
        owner.onMoved();
        break;
    case Event::Retransmitted:
        EV_INFO << "An IKE request has had no response, so it is sent again\n";
        tell(module, "requestRetried", true);
        break;
    case Event::Ended:
        if (!rules.failure().empty()) {
            announce(module, "IKE gives up: " + rules.failure());
            tell(module, "sessionFailed", true);
        }
        owner.onEnded(rules.failure());
        break;
    }
}

} // namespace tunnelsim
