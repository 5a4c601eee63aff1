#include "tunnelsim/security/dtls/rules/HeartbeatSender.h"

namespace tunnelsim::protocol::dtls {

void HeartbeatSender::resume(Time now, int plainPacketBytes)
{
    running = true;
    lastSent = lastReceived = now;
    plainBytes = plainPacketBytes;
}

void HeartbeatSender::suspend()
{
    running = false;
    interrupt();
}

// A search that is cut short is still due, and starts over.
void HeartbeatSender::interrupt()
{
    inFlight.reset();
    search.reset();
    timer.stop();
}

void HeartbeatSender::onPathChanged()
{
    interrupt();
    wantsCheck = true;
    if (settings.discoversPathMtu)
        searchDue = Time::zero();
}

void HeartbeatSender::onTooBig(int mtu, int pathMtu)
{
    if (search && search->onTooBig(mtu))
        inFlight.reset();
    else if (!search && settings.discoversPathMtu && mtu < pathMtu)
        searchDue = Time::zero();
}

void HeartbeatSender::onResponse(Time now, uint64_t number, int localMtu)
{
    if (const std::optional<int> probed = search ? search->sizeOf(number) : std::nullopt)
        finishSearch(now, *probed);
    if (!inFlight || inFlight->number != number)
        return;
    inFlight.reset();
    timer.stop();
    if (now >= searchDue) {
        search.emplace(localMtu, settings.probeAttempts, ipVersion);
        searchStart = now;
    }
}

void HeartbeatSender::finishSearch(Time now, int mtu)
{
    discovery = {mtu, search->probes(), now - searchStart};
    searchDue = later(now, settings.discoveryInterval);
    interrupt();
}

std::optional<HeartbeatSender::Request> HeartbeatSender::poll(Time now)
{
    if (std::exchange(repeatsAtOnce, false) && inFlight) {
        timer.start(now);
        return inFlight;
    }
    if (!running || dead || (inFlight && now < timer.deadline()))
        return std::nullopt;
    if (inFlight && !search) {
        dead = !timer.backOff(now);
        return dead ? std::nullopt : inFlight;
    }
    if (std::exchange(inFlight, std::nullopt))
        search->onTimeout();
    if (search && search->candidate() < plainBytes)
        finishSearch(now, search->candidate());
    if (!search && now < deadline())
        return std::nullopt;
    requests++;
    if (search)
        search->onProbeSent(requests);
    wantsCheck = false;
    timer.start(now);
    return inFlight = Request{requests, search ? search->candidate() : 0};
}

Time HeartbeatSender::deadline() const
{
    if (!running || dead)
        return Time::max();
    if (inFlight)
        return timer.deadline();
    if (wantsCheck || search)
        return Time::zero();
    // Only what is sent refreshes a NAT, and only what is received shows that the peer lives.
    return std::min(searchDue, later(std::min(lastSent, lastReceived), settings.interval));
}

} // namespace tunnelsim::protocol::dtls
