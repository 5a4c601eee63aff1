#include "tunnelsim/carrier/sctp/inet/InetLifecycle.h"

#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/carrier/sctp/inet/TunnelSctp.h"
#include "tunnelsim/common/IpTwins.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/packet/Message.h>

namespace tunnelsim {

void InetLifecycle::setUser(std::unique_ptr<IAssociationUser> user)
{
    association.user = std::move(user);
}

cSimpleModule& InetLifecycle::module() const
{
    return association;
}

int InetLifecycle::socketId() const
{
    return association.assocId;
}

const L3Address& InetLifecycle::peer() const
{
    return association.remoteAddr;
}

InetLifecycle::Phase InetLifecycle::phase() const
{
    switch (association.getFsmState()) {
    case sctp::SCTP_S_COOKIE_ECHOED: return Phase::CookieEchoed;
    case sctp::SCTP_S_ESTABLISHED: return Phase::Established;
    case sctp::SCTP_S_SHUTDOWN_SENT: return Phase::ShutdownSent;
    case sctp::SCTP_S_SHUTDOWN_RECEIVED: return Phase::ShutdownReceived;
    default: return Phase::Other;
    }
}

bool InetLifecycle::hasEnded() const
{
    return association.hasEnded();
}

// Opening

void InetLifecycle::whenReachable(const std::function<void()>& connect)
{
    association.host().whenReachable(association, connect);
}

void InetLifecycle::connect(const std::vector<L3Address>& localAddresses, const Destination& destination, int streams)
{
    addressesToTry = destination.addresses;
    open(SCTP_C_ASSOCIATE, localAddresses, 0, destination, streams);
}

void InetLifecycle::await(const std::vector<L3Address>& localAddresses, int port, int streams)
{
    open(SCTP_C_OPEN_PASSIVE, localAddresses, port, {}, streams);
}

void InetLifecycle::open(SctpCommandCode command, const std::vector<L3Address>& localAddresses, int localPort,
                         const Destination& destination, int streams)
{
    if (versionOf(localAddresses.front()) == IpVersion::V6) // INET has one routing table for all associations
        association.rt = findRoutingTable(*getContainingNode(&association), IpVersion::V6);
    Request request("open", command);
    SctpOpenReq settings;
    settings.setLocalAddresses(localAddresses);
    settings.setLocalPort(localPort);
    settings.setRemoteAddresses(destination.addresses);
    settings.setRemotePort(destination.port);
    settings.setOutboundStreams(streams);
    settings.setInboundStreams(std::numeric_limits<uint16_t>::max());
    settings.setPrMethod(sctp::PR_RTX); // announces FORWARD-TSN
    settings.setQueueClass("inet::sctp::SctpQueue");
    settings.setSctpAlgorithmClass("inet::sctp::SctpAlg");
    association.processAppCommand(&request, &settings);
    association.listening = false;
    association.state->prMethod = sctp::PR_RTX;
}

void InetLifecycle::assumeCookieAck()
{
    association.processCookieAckArrived();
}

// Packets

bool InetLifecycle::isTaggedFor(const sctp::SctpHeader& packet) const
{
    return association.isTaggedFor(packet);
}

void InetLifecycle::acceptReflectedTag(sctp::SctpHeader& packet) const
{
    if (packet.peekLastChunk()->getSctpChunkType() == sctp::SHUTDOWN_COMPLETE &&
        packet.getVTag() == association.localVTag)
        packet.setVTag(association.peerVTag);
}

bool InetLifecycle::process(sctp::SctpHeader& packet, const L3Address& source, const L3Address& destination)
{
    const std::vector<L3Address> offered = addressesIn(*packet.peekLastChunk());
    const bool wasOpening =
        association.getFsmState() == sctp::SCTP_S_CLOSED || association.getFsmState() == sctp::SCTP_S_COOKIE_WAIT;
    const bool isKept = association.processSctpMessage(&packet, source, destination);
    // INET skips the IPv6 addresses of an INIT or INIT-ACK.
    for (const L3Address& remote : offered)
        if (wasOpening && isKept && !hasEnded() && versionOf(remote) == IpVersion::V6) {
            association.addPath(remote);
            for (const L3Address& local : association.state->localAddresses)
                association.sctpMain->addRemoteAddress(&association, local, remote);
        }
    return isKept;
}

// Timers. INET would send every repeat to the same address.

bool InetLifecycle::isOpeningTimer(const cMessage *timer) const
{
    return timer == association.T1_InitTimer;
}

bool InetLifecycle::isShutdownTimer(const cMessage *timer) const
{
    return timer == association.T2_ShutdownTimer;
}

bool InetLifecycle::repeatOpening()
{
    const int repeats = association.state->initRetransCounter;
    if (repeats >= association.sctpMain->getMaxInitRetrans())
        return false;
    if (association.getFsmState() == sctp::SCTP_S_COOKIE_WAIT)
        association.remoteAddr = addressesToTry[(repeats + 1) % addressesToTry.size()];
    processTimer(association.T1_InitTimer);
    return true;
}

void InetLifecycle::repeatShutdown(const L3Address& destination)
{
    association.remoteAddr = destination;
    processTimer(association.T2_ShutdownTimer);
}

void InetLifecycle::processTimer(cMessage *timer)
{
    association.processTimer(timer);
    repeatAfter = association.state->initRexmitTimeout;
}

void InetLifecycle::followInitialRto()
{
    if (hasEnded() || association.state == nullptr || association.state->initRexmitTimeout == repeatAfter)
        return;
    simtime_t& timeout = association.state->initRexmitTimeout;
    timeout = repeatAfter = association.sctpMain->getRtoInitial();
    for (cMessage *timer : {association.T1_InitTimer, association.T2_ShutdownTimer})
        if (timer->isScheduled() && timer->getArrivalTime() != simTime() + timeout) {
            association.stopTimer(timer);
            association.startTimer(timer, timeout);
        }
}

// Ending

void InetLifecycle::shutDown(const L3Address& destination)
{
    if (phase() == Phase::Established)
        association.remoteAddr = destination;
    association.performStateTransition(sctp::SCTP_E_SHUTDOWN);
}

void InetLifecycle::abort()
{
    if (!hasEnded() && association.localVTag != 0)
        association.sendAbort();
    end();
}

void InetLifecycle::end()
{
    if (!hasEnded())
        association.sctpMain->removeAssociation(&association);
}

void InetLifecycle::destroy()
{
    association.destroy();
}

} // namespace tunnelsim
