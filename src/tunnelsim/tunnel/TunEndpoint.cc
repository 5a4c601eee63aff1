#include "tunnelsim/tunnel/TunEndpoint.h"

#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/common/PacketContent.h"
#include "tunnelsim/contract/MssClamp.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/tunnel/DirectForwarding.h"
#include "tunnelsim/tunnel/ForwardingLoop.h"
#include "tunnelsim/tunnel/TunFrame_m.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/Simsignals.h>
#include <inet/common/packet/chunk/ByteCountChunk.h>

namespace tunnelsim {

Define_Module(TunEndpoint);

namespace {
/// socat and OpenVPN wait in select() before each packet that they move.
constexpr int SELECT_AND_TRANSFER = 2;

const simsignal_t BACKLOG_SIGNAL = cComponent::registerSignal("backlog");
const simsignal_t FAILED_SIGNAL = cComponent::registerSignal("failed");
const simsignal_t MARK_DROP_SIGNAL = cComponent::registerSignal("markDrop");
const simsignal_t MTU_SIGNAL = cComponent::registerSignal("mtu");
const simsignal_t QUEUE_DROP_SIGNAL = cComponent::registerSignal("queueDrop");
const simsignal_t QUEUE_LENGTH_SIGNAL = cComponent::registerSignal("queueLength");
} // namespace

TunEndpoint::~TunEndpoint()
{
    cancelAndDelete(startTimer);
}

void TunEndpoint::initialize(int stage)
{
    SimpleModule::initialize(stage);
    if (stage == INITSTAGE_LOCAL) {
        // NED allows a simple module no submodules, and users' simple modules could not extend a compound one.
        txQueue =
            TunQueue::create(*this, *this, par("queueKind"), static_cast<int>(intInRange(par("queueCapacity"), 1)));
        work = Work::ofProcess(*this);
        version = ipVersionOf(*this);
        hasBlockingRead = par("blockingRead");
        readInterval = doubleInRange(par("readInterval"), 0, 1);
        duration = timeParameter(par("duration"));
        startTimer = new cMessage("start");
        redial.emplace(*this, [this] { connect(); });
        watch.emplace(
            *this, [this] { sendProbe(); }, [this] { onSilence(); });
        status = "down";
        WATCH(status);
        WATCH(queueLength);
    }
    // After the network configurator has assigned addresses, and before the routing table derives routes from them.
    else if (stage == INITSTAGE_STATIC_ROUTING) {
        checkTransport();
        device.emplace(
            *this, [this](Packet *packet) { onPacketFromHost(packet); }, transportBelow(this).service());
        device->setMtu(mtu);
        device->configure();
    }
    else if (stage == INITSTAGE_APPLICATION_LAYER) {
        device->refuseRoutesAround();
        record = &Ledger::get().addTunnelEnd(*this, false);
        record->senderState = [this] { return senderState(); };
        record->queue = [this] { return TunnelEnd::Queue{txQueue->bytes(), simTime() < nextReadAt}; };
        if (record->isClient)
            scheduleAtStartTime(this, milestone, startTimer);
        else
            transportBelow(this).listen([this](IConnection& offered) { return accept(offered); });
    }
}

void TunEndpoint::checkTransport()
{
    const Service service = transportBelow(this).service();
    isInKernel = service.isInKernel;
    ecnMode = ecnModeParameter(par("ecnMode"), service.ecnMode);
    if (isInKernel || work.takesTime())
        forwarding = std::make_unique<DirectForwarding>(*this, static_cast<IEndpoint&>(*this));
    else
        forwarding = std::make_unique<ForwardingLoop>(*this, static_cast<IEndpoint&>(*this));
    const int64_t usualHeader = service.wantsBarePackets ? 0 : 4;
    headerSize = B(par("headerSize").intValue() == -1 ? usualHeader : intInRange(par("headerSize"), 0, 1024));
    const int64_t longestMessage = service.maxMessageBytes;
    if (longestMessage == 0)
        throw cRuntimeError("A TUN endpoint needs message boundaries, which a bare byte stream does not keep: "
                            "put a layer such as Tls or Framing between it and the carrier");
    mtu = static_cast<int>(
        intInRange(par("mtu"), leastMtu(), std::min<int64_t>(MAX_MTU, longestMessage - headerSize.get())));
    if (service.mssLimit)
        mssLimit = service.mssLimit(mtu);
}

void TunEndpoint::handleMessage(cMessage *message)
{
    if (forwarding->run(message) || Timer::run(message))
        return;
    record->onStarted();
    if (!isHostDown)
        connect();
}

// Its connection

void TunEndpoint::connect()
{
    connection.connect(transportBelow(this));
    watch->start();
}

IConnection::IListener *TunEndpoint::accept(IConnection& offered)
{
    const bool isTaken = std::exchange(used, true) && !par("acceptsReconnect").boolValue();
    if (isTaken || isFinished || isHostDown) {
        EV_INFO << "A connection is refused, because "
                << (isTaken ? "acceptsReconnect is false" : "the tunnel has closed for good") << ".\n";
        return nullptr;
    }
    if (connection) {
        EV_INFO << "A new connection takes the place of the tunnel's present one.\n";
        takeDown();
        connection.letGo().abort();
    }
    return connection.accept(offered);
}

void TunEndpoint::sendProbe()
{
    constexpr int OPENVPN_PING_BYTES = 16;
    if (!up)
        return;
    const auto filler = makeShared<ByteCountChunk>(B(OPENVPN_PING_BYTES), 0);
    filler->markImmutable();
    send(filler, true, {});
}

void TunEndpoint::onSilence()
{
    connection.letGo().abort();
    onClosed("the server has been silent for " + par("silenceLimit").str());
}

SenderState TunEndpoint::senderState()
{
    if (!up)
        return {SendLimit::Down};
    SenderState state = connection->senderState();
    if (state.limit == SendLimit::None && isReaderBlocked && queueLength > 0)
        state.limit = SendLimit::BlockedRead;
    return state;
}

// Its host's life cycle

bool TunEndpoint::delaysShutdown(IDoneCallback *done)
{
    constexpr double LAST_WORD_S = 0.01;
    isHostDown = true;
    redial->reset();
    shutdownTimer.emplace(*this, "shutdown", [this, done] {
        if (up) {
            close();
            shutdownTimer->setAfter(LAST_WORD_S);
        }
        else
            done->invoke();
    });
    shutdownTimer->setAfter(timeParameter(par("shutdownDelay")));
    return true;
}

void TunEndpoint::onHostDown()
{
    isHostDown = true;
    redial->reset();
    takeDown();
}

void TunEndpoint::onHostUp()
{
    isHostDown = used = false;
    device->configure();
    if (record->isClient && record->startedAt && !isFinished && !startTimer->isScheduled())
        scheduleAt(simTime(), startTimer);
}

// Its packets

void TunEndpoint::onPacketFromHost(Packet *packet)
{
    if (packet->getTag<PacketProtocolTag>()->getProtocol() != &inetProtocol(version)) {
        const L3Address destination = headerOf(*packet).destination;
        refuse(par("ipVersion"), "a packet to " + destination.str() + " is routed into this tunnel. Send it to " +
                                     inVersion(ipv4Of(destination), version).str());
    }
    if (!up) {
        record->wasMissed = true;
        PacketDropDetails details;
        details.setReason(INTERFACE_DOWN);
        emit(packetDroppedSignal, packet, &details);
        delete packet;
        return;
    }
    const bool othersWait = txQueue->canPull();
    const int lengthBefore = txQueue->length();
    txQueue->push(packet);
    // A packet that found the queue full is no news for the reader.
    if (!othersWait || txQueue->length() > lengthBefore)
        forwarding->wake();
    noteQueueLength();
}

void TunEndpoint::onWritable()
{
    forwarding->wake();
}

void TunEndpoint::onQueueReleased()
{
    Enter_Method_Silent();
    if (up)
        forwarding->wake();
    else
        discardQueue();
}

void TunEndpoint::onQueueDrop()
{
    record->onQueueDrop();
    emit(QUEUE_DROP_SIGNAL, true);
}

bool TunEndpoint::canForward()
{
    return up && txQueue->canPull() && connection->isWritable();
}

void TunEndpoint::forwardOne()
{
    // Since the program looked, a queue may have dropped its packets, or the connection may have failed.
    if (up && txQueue->canPull())
        forward(*txQueue->pull());
    noteQueueLength();
}

// INET's removeAllPackets() leaves half of them in the queue.
void TunEndpoint::discardQueue()
{
    while (txQueue->canPull())
        txQueue->pull();
}

void TunEndpoint::noteQueueLength()
{
    if (const int length = txQueue->length(); length != queueLength) {
        queueLength = length;
        emit(QUEUE_LENGTH_SIGNAL, queueLength);
    }
}

ChunkPtr TunEndpoint::withMssLimit(const ChunkPtr& ipPacket) const
{
    return mssLimit ? withMssAtMost(ipPacket, *mssLimit) : ipPacket;
}

void TunEndpoint::forward(Packet& packet)
{
    const ChunkPtr ipPacket = withMssLimit(dataOf(packet));
    nextReadAt = simTime() + readInterval;
    payForCopying(ipPacket);
    if (mayHaveListeners(BACKLOG_SIGNAL))
        emit(BACKLOG_SIGNAL, connection->senderState().unsentBytes);
    Delivery delivery;
    if (isInKernel) {
        delivery.dontFragment = headerOf(packet).dontFragment;
        delivery.charge = takeCharge(packet);
        delivery.deviceMtu = device->mtu();
    }
    if (ecnMode != EcnMode::Off)
        delivery.ecn = protocol::outerEcn(ecnMode, ecnOf(ipPacket));
    send(ipPacket, false, std::move(delivery));
}

void TunEndpoint::send(const ChunkPtr& ipPacket, bool isProbe, Delivery delivery)
{
    const auto frame = makeShared<TunFrame>();
    frame->setChunkLength(headerSize + ipPacket->getChunkLength());
    frame->setIpPacket(ipPacket);
    frame->setIsProbe(isProbe);
    frame->markImmutable();
    // The traffic inside has its own recovery, so a carrier that can drop or reorder is free to.
    delivery.ordered = false;
    delivery.maxRetransmissions = 0;
    connection->send(frame, delivery);
}

void TunEndpoint::payForCopying(const ChunkPtr& ipPacket) const
{
    if (!isInKernel)
        work.systemCalls(SELECT_AND_TRANSFER, lengthOf(ipPacket));
}

void TunEndpoint::onReceived(const ChunkPtr& data, const Delivery& delivery)
{
    const auto *frame = dynamic_cast<const TunFrame *>(data.get());
    if (frame == nullptr)
        throw cRuntimeError(this, "Received a message that is no tunnelled packet. Is the peer a TUN endpoint?");
    watch->onHeard();
    if (frame->isProbe()) {
        if (!record->isClient)
            sendProbe();
        return;
    }
    const ChunkPtr ipPacket = afterTunnel(frame->getIpPacket(), ecnMode, delivery.ecn);
    if (ipPacket == nullptr) {
        EV_INFO << "A packet without ECN is dropped, because the packet around it was marked.\n";
        emit(MARK_DROP_SIGNAL, true);
    }
    else
        forwarding->onReceived(ipPacket);
}

void TunEndpoint::onReaderBlocked(bool isBlocked)
{
    isReaderBlocked = isBlocked && hasBlockingRead;
    if (up && hasBlockingRead)
        forwarding->onReaderBlocked(isBlocked);
}

void TunEndpoint::deliver(const ChunkPtr& ipPacket)
{
    payForCopying(ipPacket);
    work.then([this, packet = withMssLimit(ipPacket)] { device->write(packet); });
}

void TunEndpoint::onOpened()
{
    Enter_Method("onOpened");
    up = true;
    record->onUp();
    redial->onOpened();
    watch->onHeard();
    status.follow([this] {
        return opp_stringf("%s, MTU %d, queue %s", inVersion(device->address(), version).str().c_str(), device->mtu(),
                           txQueue->describeLength().c_str());
    });
    // Fragments of fragments would multiply with each further layer.
    const int needed = transportBelow(this).service().dropsLongMessages ? leastMtu() : MIN_MTU;
    if (const int64_t room = connection->packetBytes() - headerSize.get(); followsPathMtu() && room < needed)
        throw cRuntimeError(
            "The headers of this tunnel and of those around it leave %d bytes of a packet, and IP needs "
            "%d. Use fewer layers or a larger MTU",
            static_cast<int>(std::max<int64_t>(room, 0)), needed);
    onPacketBytesChanged();
    EV_INFO << "The tunnel is up, with the address " << inVersion(device->address(), version) << " and an MTU of "
            << device->mtu() << " bytes.\n";
    stopTimer.setAfter(duration);
    emit(readySignal(), true);
}

bool TunEndpoint::followsPathMtu()
{
    return transportBelow(this).service().followsPathMtu && par("followsPathMtu").boolValue();
}

void TunEndpoint::onPacketBytesChanged()
{
    Enter_Method_Silent();
    if (!followsPathMtu())
        return;
    const int before = device->mtu();
    device->setMtu(
        static_cast<int>(std::clamp<int64_t>(connection->packetBytes() - headerSize.get(), leastMtu(), mtu)));
    if (device->mtu() != before)
        EV_INFO << "The tunnel's MTU changes from " << before << " to " << device->mtu()
                << " bytes, so that a packet fits the path below.\n";
    emit(MTU_SIGNAL, device->mtu());
}

void TunEndpoint::onPeerClosed()
{
    Enter_Method_Silent();
    EV_INFO << "The peer has closed the tunnel.\n";
    if (!redial->isWanted()) {
        close();
        return;
    }
    connection.letGo().close();
    onClosed("");
}

void TunEndpoint::onDurationOver()
{
    EV_INFO << "The tunnel closes, because it has been up for its duration of " << duration << " s.\n";
    isFinished = true;
    close();
}

void TunEndpoint::close()
{
    takeDown();
    connection->close();
}

void TunEndpoint::onClosed(const std::string& failure)
{
    Enter_Method("onClosed");
    takeDown();
    if (!isFinished && !isHostDown)
        redial->onEnded();
    if (failure.empty())
        return;
    record->onFailed(failure);
    status = failure;
    announce(*this, "The tunnel is down: " + failure);
    emit(FAILED_SIGNAL, true);
}

void TunEndpoint::takeDown()
{
    Enter_Method_Silent();
    up = isReaderBlocked = false;
    status = "down";
    stopTimer.cancel();
    watch->stop();
    forwarding->stop();
    discardQueue();
    queueLength = 0;
    emit(QUEUE_LENGTH_SIGNAL, queueLength);
}

} // namespace tunnelsim
