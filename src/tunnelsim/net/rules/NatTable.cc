#include "tunnelsim/net/rules/NatTable.h"

#include <algorithm>

namespace tunnelsim::protocol {

bool NatTable::isAlive(Time now, const Mapping& mapping, const Session& session) const
{
    if (mapping.inside.kind != Kind::Tcp)
        return now - mapping.lastSent < (mapping.inside.kind == Kind::Udp ? timeouts.udp : timeouts.ping);
    const bool isOver = session.isReset || (session.insideHasClosed && session.remoteHasClosed);
    return now - session.lastSeen < (session.isAnswered && !isOver ? timeouts.establishedTcp : timeouts.transitoryTcp);
}

bool NatTable::isInUse(Time now, int port) const
{
    const auto found = byPort.find(port);
    if (found == byPort.end())
        return false;
    const Mapping& mapping = found->second;
    return std::any_of(mapping.sessions.begin(), mapping.sessions.end(),
                       [&](const auto& entry) { return isAlive(now, mapping, entry.second); });
}

std::optional<int> NatTable::translateOut(Time now, const Endpoint& inside, const Endpoint& remote, NatTcpFlags flags)
{
    auto known = portByInside.find(inside);
    if (known == portByInside.end() || !isInUse(now, known->second)) {
        int tried = 0;
        do {
            if (tried++ > LAST_PORT - FIRST_PORT)
                return std::nullopt;
            lastPort = lastPort == LAST_PORT ? FIRST_PORT : lastPort + 1;
        } while (isInUse(now, lastPort));
        if (known != portByInside.end())
            byPort.erase(known->second);
        if (const auto expired = byPort.extract(lastPort))
            portByInside.erase(expired.mapped().inside);
        known = portByInside.insert_or_assign(inside, lastPort).first;
        made++;
    }
    Mapping& mapping = byPort[known->second];
    mapping.inside = inside;
    mapping.lastSent = now;
    Session& session = mapping.sessions[remote];
    if (flags.syn || !isAlive(now, mapping, session))
        session = {};
    session.lastSeen = now;
    session.insideHasClosed = session.insideHasClosed || flags.fin;
    session.isReset = session.isReset || flags.reset;
    return known->second;
}

std::optional<NatTable::Endpoint> NatTable::translateIn(Time now, int publicPort, const Endpoint& remote,
                                                        NatTcpFlags flags)
{
    const std::optional<Endpoint> inside = findInside(now, publicPort, remote);
    if (inside) {
        Session& session = byPort.at(publicPort).sessions.at(remote);
        session.lastSeen = now;
        session.isAnswered = true;
        session.remoteHasClosed = session.remoteHasClosed || flags.fin;
        session.isReset = session.isReset || flags.reset;
    }
    return inside;
}

std::optional<int> NatTable::findPublicPort(Time now, const Endpoint& inside, const Endpoint& remote) const
{
    const auto known = portByInside.find(inside);
    return known != portByInside.end() && findInside(now, known->second, remote) ? std::optional(known->second)
                                                                                 : std::nullopt;
}

std::optional<NatTable::Endpoint> NatTable::findInside(Time now, int publicPort, const Endpoint& remote) const
{
    const auto found = byPort.find(publicPort);
    if (found == byPort.end())
        return std::nullopt;
    const Mapping& mapping = found->second;
    const auto session = mapping.sessions.find(remote);
    return session != mapping.sessions.end() && isAlive(now, mapping, session->second) ? std::optional(mapping.inside)
                                                                                       : std::nullopt;
}

std::optional<NatTable::Endpoint> NatTable::insideOf(int publicPort) const
{
    const auto found = byPort.find(publicPort);
    return found != byPort.end() ? std::optional(found->second.inside) : std::nullopt;
}

void NatTable::clear()
{
    byPort.clear();
    portByInside.clear();
}

} // namespace tunnelsim::protocol
