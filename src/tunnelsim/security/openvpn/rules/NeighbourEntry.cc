#include "tunnelsim/security/openvpn/rules/NeighbourEntry.h"

namespace tunnelsim::protocol::openvpn {

namespace {
// Linux's delay_first_probe_time, retrans_time, and mcast_solicit and ucast_solicit.
constexpr Duration FIRST_PROBE_DELAY = std::chrono::seconds(5);
constexpr Duration REQUEST_INTERVAL = std::chrono::seconds(1);
constexpr int MOST_REQUESTS = 3;
} // namespace

void NeighbourEntry::onUse(Time now)
{
    usedAt = now;
    if (state == State::Unknown)
        enter(State::Incomplete, now);
    else if (state == State::Stale)
        enter(State::Delay, now + FIRST_PROBE_DELAY);
}

void NeighbourEntry::onRequest()
{
    if (!isKnown())
        enter(State::Stale, Time::max());
}

void NeighbourEntry::onReply(Time now)
{
    confirmedAt = now;
    enter(State::Reachable, now + reachableTime);
}

bool NeighbourEntry::poll(Time now)
{
    if (now < dueAt)
        return false;
    if (state == State::Reachable || state == State::Delay) {
        if (confirmedAt > now - (state == State::Delay ? FIRST_PROBE_DELAY : reachableTime))
            enter(State::Reachable, confirmedAt + reachableTime);
        else if (state == State::Delay)
            enter(State::Probe, now);
        else if (usedAt > now - FIRST_PROBE_DELAY)
            enter(State::Delay, now + FIRST_PROBE_DELAY);
        else
            enter(State::Stale, Time::max());
        if (state != State::Probe)
            return false;
    }
    if (requests++ == MOST_REQUESTS) {
        enter(State::Unknown, Time::max());
        return false;
    }
    dueAt = now + REQUEST_INTERVAL;
    return true;
}

void NeighbourEntry::enter(State next, Time due)
{
    state = next;
    dueAt = due;
    requests = 0;
}

} // namespace tunnelsim::protocol::openvpn
