#include "tunnelsim/carrier/sctp/SctpAddresses.h"

#include "tunnelsim/common/Clock.h"

#include <inet/common/stlutils.h>

namespace tunnelsim {

namespace {
const simsignal_t ADDRESS_CHANGED_SIGNAL = cComponent::registerSignal("addressChanged");
constexpr int ADDRESS_PARAMETER_BYTES = 8;

template <typename Request> sctp::SctpParameter *makeRequest(uint16_t type, const L3Address& address)
{
    auto *request = new Request();
    request->setParameterType(type);
    request->setAddressParam(address);
    request->setByteLength(SCTP_ADD_IP_PARAMETER_LENGTH + ADDRESS_PARAMETER_BYTES);
    return request;
}

sctp::SctpParameter *requestFor(const AddressChange& change)
{
    if (change.kind == AddressChange::Kind::Add)
        return makeRequest<sctp::SctpAddIPParameter>(sctp::ADD_IP_ADDRESS, change.address);
    if (change.kind == AddressChange::Kind::Delete)
        return makeRequest<sctp::SctpDeleteIPParameter>(sctp::DELETE_IP_ADDRESS, change.address);
    return makeRequest<sctp::SctpSetPrimaryIPParameter>(sctp::SET_PRIMARY_ADDRESS, change.address);
}
} // namespace

L3Address SctpAddresses::sourceTowards(const L3Address& remote) const
{
    const NetworkInterface *way = rt->getOutputInterfaceForDestination(remote);
    if (way == nullptr)
        throw cRuntimeError(options.carrier, "This host has no route to %s", remote.str().c_str());
    return way->getNetworkAddress();
}

void SctpAddresses::registerAddressPairs()
{
    for (const L3Address& local : state->localAddresses)
        for (const auto& [remote, path] : sctpPathMap)
            sctpMain->addRemoteAddress(this, local, remote);
}

void SctpAddresses::startAddressChanges()
{
    establishedAt = simTime();
    if (!options.addressChanges.empty())
        changeTimer.setAfter(change().time);
}

void SctpAddresses::beginChange()
{
    if (ended)
        return;
    const L3Address& address = change().address;
    const bool isKnown = contains(state->localAddresses, address);
    if (isKnown == (change().kind == AddressChange::Kind::Add))
        throw cRuntimeError(options.carrier, "addressChanges: %s is %s of the association", address.str().c_str(),
                            isKnown ? "already an address" : "no address");
    if (change().kind == AddressChange::Kind::Add) {
        state->localAddresses.push_back(address);
        registerAddressPairs();
    }
    else if (change().kind == AddressChange::Kind::Delete) {
        if (state->localAddresses.size() == 1)
            throw cRuntimeError(options.carrier, "addressChanges: %s is the last address and cannot be deleted",
                                address.str().c_str());
        for (Path *path : paths)
            if (sourceTowards(path->remoteAddress) == address)
                monitor.remove(indexOf(path));
    }
    sendChange();
}

// The only way left may be one that the request itself would open, so repeats try every path in turn.
void SctpAddresses::sendChange()
{
    if (ended)
        return;
    if (attempts > 0 && isUsable(lastTried))
        onControlTimeout(lastTried);
    size_t index = attempts++ == 0 ? monitor.current() : (indexOf(lastTried) + 1) % paths.size();
    if (monitor.state(index) == protocol::PathState::Removed)
        index = monitor.current();
    lastTried = paths[index];

    auto *chunk = new sctp::SctpAsconfChunk();
    chunk->setSctpChunkType(sctp::ASCONF);
    chunk->setSerialNumber(serialNumber());
    chunk->setAddressParam(state->localAddresses.front());
    chunk->setByteLength(SCTP_ADD_IP_CHUNK_LENGTH + ADDRESS_PARAMETER_BYTES);
    chunk->addAsconfParam(requestFor(change()));
    sendChunk(chunk, "ASCONF", lastTried->remoteAddress);
    changeTimer.setAfter(currentPath()->pathRto);
    update();
}

bool SctpAddresses::handleAddressChunk(const sctp::SctpChunk& chunk, const L3Address& source)
{
    if (chunk.getSctpChunkType() == sctp::ASCONF) {
        const auto& request = static_cast<const sctp::SctpAsconfChunk&>(chunk);
        if (request.getSerialNumber() == initPeerTsn + peerChangesDone) {
            peerChangesDone++;
            apply(*request.getAsconfParams(0));
        }
        sendChunk(createAsconfAckChunk(request.getSerialNumber()), "ASCONF-ACK", source);
        return true;
    }
    if (chunk.getSctpChunkType() != sctp::ASCONF_ACK)
        return false;
    if (attempts > 0 && static_cast<const sctp::SctpAsconfAckChunk&>(chunk).getSerialNumber() == serialNumber())
        onChangeAcknowledged();
    return true;
}

void SctpAddresses::onChangeAcknowledged()
{
    const L3Address& address = change().address;
    if (change().kind == AddressChange::Kind::Add)
        reconfirmPathsFrom(address);
    else if (change().kind == AddressChange::Kind::Delete)
        remove(state->localAddresses, address);
    else
        for (Path *path : paths)
            if (sourceTowards(path->remoteAddress) == address)
                monitor.setPrimary(indexOf(path));
    options.carrier->emit(ADDRESS_CHANGED_SIGNAL, true);
    attempts = 0;
    changeTimer.cancel();
    if (++changesDone < options.addressChanges.size())
        changeTimer.setNoLaterThan(establishedAt + change().time);
}

// The peer has dropped what came from this address so far.
void SctpAddresses::reconfirmPathsFrom(const L3Address& local)
{
    for (Path *path : paths)
        if (sourceTowards(path->remoteAddress) == local)
            monitor.reconfirm(indexOf(path), protocolTime());
}

void SctpAddresses::apply(const sctp::SctpParameter& request)
{
    if (const auto *add = dynamic_cast<const sctp::SctpAddIPParameter *>(&request)) {
        const L3Address& address = add->getAddressParam();
        if (getPath(address) == nullptr) {
            addPath(address);
            registerAddressPairs();
            monitorPath(getPath(address));
        }
        initCcParameters(getPath(address));
        monitor.reconfirm(indexOf(getPath(address)), protocolTime());
    }
    else if (const auto *deletion = dynamic_cast<const sctp::SctpDeleteIPParameter *>(&request))
        monitor.remove(indexOf(getPath(deletion->getAddressParam())));
    else
        monitor.setPrimary(
            indexOf(getPath(static_cast<const sctp::SctpSetPrimaryIPParameter&>(request).getAddressParam())));
}

} // namespace tunnelsim
