#include "tunnelsim/carrier/sctp/SctpConnection.h"

#include "tunnelsim/carrier/WindowReport.h"
#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/common/IpTwins.h"

#include <inet/common/stlutils.h>

namespace tunnelsim {

namespace {
constexpr const char *TIMED_OUT = "SCTP timed out";
} // namespace

// Opening

SctpConnection& SctpConnection::of(TunnelSctpAssociation& association, const SctpOptions& options)
{
    auto *connection = new SctpConnection(association, options);
    connection->context.lifecycle.setUser(std::unique_ptr<IAssociationUser>(connection));
    return *connection;
}

SctpConnection::SctpConnection(TunnelSctpAssociation& association, const SctpOptions& options)
    : association(association), context{options, InetLifecycle(association), {association, *options.carrier}, [this] {
                                            update();
                                        }}
{
}

void SctpConnection::connect(const Destination& destination, IListener& newListener)
{
    listener = &newListener;
    context.lifecycle.whenReachable([this, destination] { sendInit(destination); });
}

void SctpConnection::sendInit(const Destination& destination)
{
    cMethodCallContextSwitcher call(&context.lifecycle.module());
    call.methodCall("connect");
    std::vector<L3Address> localAddresses = context.options.localAddresses;
    for (const L3Address& remote : destination.addresses)
        if (const L3Address source = context.addresses.sourceTowards(remote); !contains(localAddresses, source))
            localAddresses.push_back(source);
    context.lifecycle.connect(localAddresses, destination, context.options.streams);
    context.lifecycle.followInitialRto();
    context.addresses.registerPairs();
}

void SctpConnection::await(const L3Address& address, int port, ITransport::Acceptor newAcceptor)
{
    cMethodCallContextSwitcher call(&context.lifecycle.module());
    call.methodCall("await");
    acceptor = std::move(newAcceptor);
    std::vector<L3Address> localAddresses = context.options.localAddresses;
    remove(localAddresses, address);
    localAddresses.insert(localAddresses.begin(), address);
    context.lifecycle.await(localAddresses, port, context.options.streams);
}

void SctpConnection::startTransfer()
{
    congestion.start(context.options.cmt, context.options.followsLinux);
    // INET counts 20 bytes for IP's header, whatever the version.
    const int beyondIpv4 = protocol::bytesBeyondIpv4(versionOf(context.lifecycle.peer()));
    transfer.emplace(association, context, protection.reservedBytes() + beyondIpv4);
    context.options.log(
        [&] { EV_INFO << "The association with " << transfer->currentAddress() << " is established\n"; });
    if (listener == nullptr && (listener = acceptor(*this)) == nullptr) {
        abort();
        return;
    }
    opened = true;
    listener->onOpened();
}

// Packets

void SctpConnection::onPacket(const Packet& packet, const L3Address& source, const L3Address& destination)
{
    if (!protection.admit(packet, source))
        return;
    const auto header = packet.peekAtFront<sctp::SctpHeader>();
    const sctp::SctpChunk& last = *header->peekLastChunk();
    // An ASCONF may come from an address that the association does not have yet.
    if (transfer && context.lifecycle.isTaggedFor(*header) && transfer->addressChanges.handle(last, source))
        update();
    else if (isInitOrInitAck(typeOf(last)) || context.addresses.includes(source, destination)) {
        sctp::SctpHeader copy(*header);
        process(copy, source, destination);
    }
}

void SctpConnection::process(sctp::SctpHeader& packet, const L3Address& source, const L3Address& destination)
{
    using Type = SctpChunkType;
    InetLifecycle& lifecycle = context.lifecycle;
    const Type type = typeOf(*packet.peekLastChunk());
    lifecycle.acceptReflectedTag(packet);
    const bool isTagged = lifecycle.isTaggedFor(packet);
    // Only a peer that has the cookie sends anything else.
    if (!transfer && lifecycle.phase() == Phase::CookieEchoed && isTagged && type != Type::Abort &&
        !isInitOrInitAck(type)) {
        lifecycle.assumeCookieAck();
        startTransfer();
    }
    if (hasEnded())
        return;

    bool keepsAssociation = true;
    if (transfer && isTagged)
        keepsAssociation = transfer->process(packet, source, destination);
    else if (isInitOrInitAck(type) || type == Type::CookieEcho || type == Type::Abort)
        keepsAssociation = lifecycle.process(packet, source, destination);

    if (!keepsAssociation || hasEnded()) {
        if (type == Type::ShutdownAck || type == Type::ShutdownComplete)
            context.options.log([&] { EV_INFO << "The association with " << source << " has shut down\n"; });
        else {
            failure = opened ? "SCTP association aborted" : "SCTP association refused";
            context.options.log([&] {
                EV_WARN << "The peer " << source << " has " << (opened ? "aborted" : "refused") << " the association\n";
            });
        }
        lifecycle.end();
    }
    else if (!transfer && isIn(Phase::Established))
        startTransfer();
    emitWindow(*context.options.carrier, *this);
    update();
}

void SctpConnection::onPacketTooBig(const L3Address& remote, int mtu)
{
    if (!isTransferring() || !transfer->sender.onPacketTooBig(remote, mtu))
        return;
    listener->onPacketBytesChanged();
    update();
}

void SctpConnection::onSending(Packet& packet)
{
    if (transfer)
        transfer->sender.onSending(packet);
    protection.protect(packet);
}

// INET's timers

void SctpConnection::onTimer(cMessage *timer)
{
    if (context.lifecycle.isOpeningTimer(timer))
        onOpeningTimeout();
    else if (context.lifecycle.isShutdownTimer(timer))
        onShutdownTimeout();
    else if (!transfer || !transfer->paths.handleTimer(timer))
        context.lifecycle.processTimer(timer);
    if (hasEnded() && failure.empty()) {
        failure = TIMED_OUT;
        context.options.log(
            [&] { EV_WARN << "The association with " << context.lifecycle.peer() << " has timed out\n"; });
    }
    update();
}

void SctpConnection::onOpeningTimeout()
{
    context.options.log([&] { EV_WARN << "Handshake timeout: " << context.lifecycle.peer() << " has not answered\n"; });
    if (!context.lifecycle.repeatOpening())
        fail(TIMED_OUT, "the handshake has been repeated sctp.maxInitRetrans times");
}

void SctpConnection::onShutdownTimeout()
{
    context.options.log([&] { EV_WARN << "Shutdown timeout: " << context.lifecycle.peer() << " has not answered\n"; });
    context.lifecycle.repeatShutdown(transfer->alternativeTo(context.lifecycle.peer()));
}

void SctpConnection::onCutOff(const std::string& reason)
{
    cMethodCallContextSwitcher call(&context.lifecycle.module());
    call.methodCallSilent();
    failure = failure.empty() ? reason : failure;
    closing = true;
    context.lifecycle.end();
    updateSoon();
}

// The end of every event

void SctpConnection::update()
{
    updating = true;
    if (opened && !hasEnded() && transfer->paths.monitor().isPeerUnreachable())
        fail(TIMED_OUT, "it has no path left, or more timeouts in a row than sctp.assocMaxRetrans");
    if (opened && failure.empty())
        deliver();
    // This comes before sending, so that the scheduler sees what the listener has waiting.
    if (awaitsRoom && isWritable()) {
        awaitsRoom = false;
        listener->onWritable();
    }
    if (isTransferring())
        transfer->transmit();
    updating = false;
    if (opened && failure.empty() && transfer->sender.isDry() && !std::exchange(allAcknowledged, true))
        listener->onAllAcknowledged();
    // Giving up a message frees room too.
    if (awaitsRoom && isTransferring() && transfer->sender.isEmpty() && !closing)
        updateSoon();
    if (isTransferring() && transfer->sender.isDry() && (closing || isIn(Phase::ShutdownReceived)))
        context.lifecycle.shutDown(transfer->currentAddress());
    context.lifecycle.followInitialRto();
    // The module stays until its listener has read all.
    if (hasEnded() && (!failure.empty() || peerCloseReported)) {
        if (IListener *last = std::exchange(listener, nullptr))
            last->onClosed(failure);
        opened = false;
        deletionTimer.setAfter(0);
    }
}

void SctpConnection::deliver()
{
    InetReceiver& receiver = transfer->receiver;
    while (receiving && receiver.canRead() && failure.empty()) {
        const SctpMessage message = receiver.read();
        listener->onReceived(message.data, message.delivery);
    }
    if (isIn(Phase::Established) || isIn(Phase::ShutdownSent))
        receiver.updateWindow(receiving);
    else if (failure.empty() && !receiver.canRead() && !std::exchange(peerCloseReported, true))
        listener->onPeerClosed();
}

void SctpConnection::fail(const char *newFailure, const char *cause)
{
    if (!failure.empty())
        return;
    failure = newFailure;
    closing = true;
    context.options.log(
        [&] { EV_WARN << "Aborting the association with " << context.lifecycle.peer() << ": " << cause << "\n"; });
    context.lifecycle.abort();
}

// The listener's side

bool SctpConnection::hasRoomFor(const Delivery& delivery) const
{
    if (!opened || closing || !isIn(Phase::Established))
        return false;
    const bool hasRoom = transfer->sender.hasRoomFor(delivery.priority);
    awaitsRoom = awaitsRoom || !hasRoom;
    return hasRoom;
}

void SctpConnection::send(const ChunkPtr& data, const Delivery& delivery)
{
    if (!opened || (closing && failure.empty()))
        throw cRuntimeError(context.options.carrier, "send() on a connection that is not open");
    // SCTP has no half-close: after the peer's SHUTDOWN nothing new may be sent.
    if (!isIn(Phase::Established))
        return;
    transfer->sender.enqueue(data, delivery);
    allAcknowledged = false;
    awaitsRoom = awaitsRoom || !isWritable();
    if (!updating)
        updateSoon();
}

int64_t SctpConnection::messagesAcknowledged() const
{
    return transfer && !hasEnded() ? transfer->sender.messagesAcknowledged() : 0;
}

SenderState SctpConnection::senderState() const
{
    if (!transfer)
        return {SendLimit::Handshake};
    return hasEnded() ? SenderState{} : transfer->sender.state();
}

void SctpConnection::setReceiving(bool enabled)
{
    if (!std::exchange(receiving, enabled) && enabled)
        updateSoon();
}

void SctpConnection::close()
{
    if (!opened)
        abort();
    closing = true;
    updateSoon();
}

void SctpConnection::abort()
{
    cMethodCallContextSwitcher call(&context.lifecycle.module());
    call.methodCallSilent();
    fail("aborted", "the layer above does not want it");
    updateSoon();
}

} // namespace tunnelsim
