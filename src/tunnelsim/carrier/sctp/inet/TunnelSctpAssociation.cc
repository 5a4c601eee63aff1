#include "tunnelsim/carrier/sctp/inet/TunnelSctpAssociation.h"

#include "tunnelsim/carrier/sctp/inet/TunnelSctp.h"
#include "tunnelsim/common/Timer.h"

namespace tunnelsim {

Define_Module(TunnelSctpAssociation);

namespace {
// INET's congestion control and scheduler are not virtual. It calls them through tables of pointers to its own members,
// so a subclass can enter a table only by this cast. It is sound because INET calls each entry on this very object.
template <typename Function>
void install(Function sctp::SctpAssociation::*& entry, Function TunnelSctpAssociation::*ours)
{
    entry = static_cast<Function sctp::SctpAssociation::*>(ours);
}
} // namespace

void TunnelSctpAssociation::setCongestionHooks(CongestionHooks hooks)
{
    congestion = std::move(hooks);
    install(ccFunctions.ccUpdateBytesAcked, &TunnelSctpAssociation::callOnBytesAcknowledged);
    install(ccFunctions.ccUpdateAfterSack, &TunnelSctpAssociation::callOnSackProcessed);
    install(ccFunctions.ccUpdateAfterRtxTimeout, &TunnelSctpAssociation::callOnTimeout);
    install(ccFunctions.ccUpdateAfterCwndTimeout, &TunnelSctpAssociation::callOnIdle);
}

void TunnelSctpAssociation::setStreamChooser(std::function<int32_t()> chooser)
{
    chooseStream = std::move(chooser);
    install(ssFunctions.ssGetNextSid, &TunnelSctpAssociation::callStreamChooser);
}

void TunnelSctpAssociation::callOnBytesAcknowledged(Path *path, uint32_t bytes, bool advanced)
{
    congestion.onBytesAcknowledged(path, bytes, advanced);
}

TunnelSctp& TunnelSctpAssociation::host() const
{
    return static_cast<TunnelSctp&>(*sctpMain);
}

void TunnelSctpAssociation::deleteModule()
{
    ended = true;
    host().onEnded(*this);
}

bool TunnelSctpAssociation::isTaggedFor(const sctp::SctpHeader& packet) const
{
    return packet.getVTag() == peerVTag && packet.getDestPort() == localPort && packet.getSrcPort() == remotePort;
}

void TunnelSctpAssociation::receive(const Packet& packet, const L3Address& source, const L3Address& destination)
{
    Enter_Method_Silent();
    user->onPacket(packet, source, destination);
}

void TunnelSctpAssociation::receiveTooBig(const L3Address& remote, int mtu)
{
    Enter_Method_Silent();
    if (!ended)
        user->onPacketTooBig(remote, mtu);
}

void TunnelSctpAssociation::handleMessage(cMessage *message)
{
    if (!Timer::run(message) && !ended)
        user->onTimer(message);
}

// INET keeps copies of chunks that it may have to repeat, and frees them only on some of the ways to the end.
void TunnelSctpAssociation::preDelete(cComponent *root)
{
    SctpAssociation::preDelete(root);
    if (state == nullptr) { // it has never opened, which INET's destructor does not expect
        state = new sctp::SctpStateVariables();
        transmissionQ = new sctp::SctpQueue();
        retransmissionQ = new sctp::SctpQueue();
    }
    state->initChunk = nullptr;
    for (int index = getNumOwnedObjects() - 1; index >= 0; index--)
        delete dynamic_cast<sctp::SctpChunk *>(getOwnedObject(index));
}

} // namespace tunnelsim
