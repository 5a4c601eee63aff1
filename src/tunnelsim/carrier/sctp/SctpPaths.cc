#include "tunnelsim/carrier/sctp/SctpPaths.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/Status.h"

namespace tunnelsim {

namespace {
const simsignal_t PATH_CHANGED_SIGNAL = cComponent::registerSignal("pathChanged");
const simsignal_t TIMEOUT_SIGNAL = cComponent::registerSignal("timeout");

void logPathState(const L3Address& remote, protocol::PathState state)
{
    using State = protocol::PathState;
    switch (state) {
    case State::Active: EV_INFO << "The path to " << remote << " has answered and is active\n"; break;
    case State::PotentiallyFailed: EV_WARN << "The path to " << remote << " has potentially failed\n"; break;
    case State::Inactive: EV_WARN << "The path to " << remote << " has failed, after too many timeouts\n"; break;
    case State::Unconfirmed: EV_INFO << "The path to " << remote << " must answer a heartbeat first\n"; break;
    case State::Removed: EV_INFO << "The path to " << remote << " is removed\n"; break;
    }
}
} // namespace

SctpPaths::SctpPaths(SctpContext& context, InetPaths& paths, InetRetransmissions& retransmissions)
    : context(context), paths(paths), retransmissions(retransmissions), pathMonitor(context.options.paths)
{
    const protocol::Time now = protocolTime();
    // The handshake has confirmed the primary path, and INET has just sent a heartbeat on each of the others.
    pathMonitor.onAcknowledged(pathMonitor.add(now), now);
    for (size_t path = 1; path < paths.size(); path++)
        pathMonitor.onHeartbeatSent(pathMonitor.add(now), now + toDuration(paths.rto(path)));
    showPrimary();
}

template <typename Event> void SctpPaths::report(size_t path, Event event)
{
    const protocol::PathState before = pathMonitor.state(path);
    event();
    if (pathMonitor.state(path) != before)
        context.options.log([&] { logPathState(paths.address(path), pathMonitor.state(path)); });
}

// Choosing a path

void SctpPaths::followMonitor()
{
    if (paths.primary() != pathMonitor.current())
        switchTo(pathMonitor.current());
    retransmissions.redirect(pathMonitor);
    if (pathMonitor.deadline() != protocol::Time::max())
        probeTimer.setNoLaterThan(toSimTime(pathMonitor.deadline()) + SimTime(1, SIMTIME_NS));
}

void SctpPaths::switchTo(size_t path)
{
    std::string cause = "Failover";
    if (requestedPrimary == path) {
        cause = "New primary path";
        requestedPrimary.reset();
    }
    else if (pathMonitor.state(paths.primary()) == protocol::PathState::Active)
        cause = "Fail-back";
    announce(*context.options.carrier, cause + ": data now goes to " + paths.address(path).str());
    paths.setPrimary(path);
    showPrimary();
    context.options.carrier->emit(PATH_CHANGED_SIGNAL, static_cast<intval_t>(path));
}

// The link of a host with a single path needs no label.
void SctpPaths::showPrimary() const
{
    if (paths.size() > 1)
        showUse(*context.options.carrier, context.addresses.interfaceTowards(paths.address(paths.primary())),
                "primary");
}

// Acknowledgements and timeouts

// What a path delivered before it failed does not revive it. Only a heartbeat does (RFC 7829, section 3.2).
void SctpPaths::onSack()
{
    for (size_t path = 0; path < paths.size(); path++)
        if (paths.takeNewAcknowledgement(path) && pathMonitor.isUsable(path))
            onAcknowledged(path);
}

void SctpPaths::onAcknowledged(size_t path)
{
    report(path, [&] { pathMonitor.onAcknowledged(path, protocolTime()); });
}

// INET's heartbeat timers are swallowed, because the monitor decides when to probe.
bool SctpPaths::handleTimer(const cMessage *timer)
{
    const std::optional<size_t> path = paths.pathOfRetransmissionTimer(timer);
    if (path)
        onDataTimeout(*path);
    return path || paths.isHeartbeatTimer(timer);
}

void SctpPaths::onDataTimeout(size_t path)
{
    using Timeout = InetRetransmissions::Timeout;
    const Timeout timeout = retransmissions.judgeTimeout(path);
    if (timeout == Timeout::NothingOutstanding)
        return;
    if (timeout == Timeout::WindowProbe)
        context.options.log(
            [&] { EV_DETAIL << "The window of " << paths.address(path) << " is still closed, and is probed again\n"; });
    else {
        context.options.log([&] {
            EV_WARN << "Retransmission timeout: data for " << paths.address(path) << " was not acknowledged within "
                    << paths.rto(path) << " s\n";
        });
        report(path, [&] { pathMonitor.onDataTimeout(path, protocolTime()); });
        timeouts++;
        context.options.carrier->emit(TIMEOUT_SIGNAL, true);
    }
    retransmissions.onTimeout(path);
}

void SctpPaths::onControlTimeout(size_t path)
{
    if (paths.hasOutstandingData(path))
        return; // the data's timer speaks for the path
    paths.backOff(path);
    report(path, [&] { pathMonitor.onDataTimeout(path, protocolTime()); });
}

void SctpPaths::probe()
{
    const protocol::Time now = protocolTime();
    for (size_t path = 0; path < paths.size() && !context.lifecycle.hasEnded(); path++) {
        if (pathMonitor.isDue(path, now) && paths.hasOutstandingData(path))
            pathMonitor.postponeHeartbeat(path, now + toDuration(paths.rto(path)));
        if (pathMonitor.isDue(path, now) && pathMonitor.awaitsHeartbeatAck(path)) {
            context.options.log([&] { EV_DETAIL << "A heartbeat to " << paths.address(path) << " had no answer\n"; });
            paths.backOff(path);
            report(path, [&] { pathMonitor.onHeartbeatTimeout(path, now); });
        }
        if (pathMonitor.isDue(path, now)) {
            paths.sendHeartbeat(path);
            pathMonitor.onHeartbeatSent(path, now + toDuration(paths.rto(path)));
        }
    }
    context.update();
}

// Changes by ADD-IP

void SctpPaths::add(const L3Address& remote)
{
    const size_t known = paths.size();
    const size_t path = paths.open(remote);
    if (path == known)
        pathMonitor.add(protocolTime());
    reconfirm(path);
}

void SctpPaths::reconfirm(size_t path)
{
    report(path, [&] { pathMonitor.reconfirm(path, protocolTime()); });
}

void SctpPaths::remove(size_t path)
{
    report(path, [&] { pathMonitor.remove(path); });
}

void SctpPaths::setPrimary(size_t path)
{
    requestedPrimary = path != paths.primary() ? std::optional(path) : std::nullopt;
    pathMonitor.setPrimary(path);
}

} // namespace tunnelsim
