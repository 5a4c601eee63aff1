#include "tunnelsim/carrier/sctp/inet/InetPaths.h"

#include "tunnelsim/carrier/sctp/inet/TunnelSctp.h"

namespace tunnelsim {

InetPaths::InetPaths(TunnelSctpAssociation& association, InetAddresses& addresses, int reservedBytes)
    : association(association), addresses(addresses), reservedBytes(reservedBytes)
{
    number(association.getPath(association.state->initialPrimaryPath));
    setPrimary(0);
    for (const auto& [address, path] : association.sctpPathMap)
        if (path != paths.front())
            number(path);
    for (const sctp::SctpPathVariables *path : paths)
        smallestMtu = std::min<int64_t>(smallestMtu, path->pmtu);
}

void InetPaths::number(sctp::SctpPathVariables *path)
{
    if (const std::optional<int> mtu = association.host().mtuOf(association)) {
        association.state->assocPmtu = path->pmtu = *mtu;
        association.initCcParameters(path);
    }
    path->pmtu -= reservedBytes;
    paths.push_back(path);
}

size_t InetPaths::numberOf(const sctp::SctpPathVariables *path) const
{
    return std::find(paths.begin(), paths.end(), path) - paths.begin();
}

size_t InetPaths::numberOf(const L3Address& remote) const
{
    return numberOf(association.getPath(remote));
}

const L3Address& InetPaths::address(size_t path) const
{
    return paths[path]->remoteAddress;
}

size_t InetPaths::open(const L3Address& remote)
{
    if (association.getPath(remote) == nullptr) {
        association.addPath(remote);
        addresses.registerPairs();
        number(association.getPath(remote));
    }
    association.initCcParameters(association.getPath(remote));
    return numberOf(remote);
}

size_t InetPaths::primary() const
{
    return numberOf(association.state->getPrimaryPath());
}

void InetPaths::setPrimary(size_t path)
{
    association.state->setPrimaryPath(paths[path]);
}

bool InetPaths::lowerMtu(int reported)
{
    constexpr int LINUX_LEAST_MTU = 512;
    const int64_t usable = std::max(reported, LINUX_LEAST_MTU) - reservedBytes;
    if (usable >= smallestMtu)
        return false;
    smallestMtu = usable;
    lastLongTsn = association.state->nextTsn - 1;
    return true;
}

void InetPaths::applyMtu()
{
    if (!lastLongTsn || association.state->lastTsnAck < *lastLongTsn)
        return;
    lastLongTsn.reset();
    for (sctp::SctpPathVariables *path : paths)
        path->pmtu = std::min<int64_t>(path->pmtu, smallestMtu);
}

simtime_t InetPaths::rto(size_t path) const
{
    return paths[path]->pathRto;
}

void InetPaths::backOff(size_t path)
{
    paths[path]->pathRto = std::min<simtime_t>(2 * rto(path), association.sctpMain->getRtoMax());
}

bool InetPaths::hasOutstandingData(size_t path) const
{
    return paths[path]->outstandingBytes > 0;
}

bool InetPaths::takeNewAcknowledgement(size_t path)
{
    return std::exchange(paths[path]->newlyAckedBytes, 0) > 0;
}

bool InetPaths::hasHadRoundTripSince(size_t path, simtime_t time) const
{
    return paths[path]->lastAckTime > time + paths[path]->srtt;
}

std::optional<size_t> InetPaths::pathOfRetransmissionTimer(const cMessage *timer) const
{
    for (size_t path = 0; path < paths.size(); path++)
        if (timer == paths[path]->T3_RtxTimer)
            return path;
    return std::nullopt;
}

bool InetPaths::isHeartbeatTimer(const cMessage *timer) const
{
    return std::any_of(paths.begin(), paths.end(), [timer](const sctp::SctpPathVariables *path) {
        return timer == path->HeartbeatTimer || timer == path->HeartbeatIntervalTimer;
    });
}

void InetPaths::sendHeartbeat(size_t path)
{
    association.sendHeartbeat(paths[path]);
}

void InetPaths::sendChunk(sctp::SctpChunk *chunk, const char *name, const L3Address& destination)
{
    const auto header = makeShared<sctp::SctpHeader>();
    // RFC 5061, section 4.1.1, wants these two authenticated.
    if (chunk->getSctpChunkType() == sctp::ASCONF || chunk->getSctpChunkType() == sctp::ASCONF_ACK)
        header->appendSctpChunks(association.createAuthChunk());
    header->appendSctpChunks(chunk);
    association.sendToIP(new Packet(name), header, destination);
}

} // namespace tunnelsim
