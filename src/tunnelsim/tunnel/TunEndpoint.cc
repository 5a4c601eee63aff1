#include "tunnelsim/tunnel/TunEndpoint.h"

#include "tunnelsim/contract/MssClamp.h"
#include "tunnelsim/ledger/Ledger.h"
#include "tunnelsim/tunnel/DirectForwarding.h"
#include "tunnelsim/tunnel/ForwardingLoop.h"
#include "tunnelsim/tunnel/TunFrame_m.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>
#include <inet/networklayer/ipv4/Ipv4InterfaceData.h>

namespace tunnelsim {

Define_Module(TunEndpoint);

namespace {
/// socat and OpenVPN wait in select() before each packet that they move.
constexpr int SELECT_AND_TRANSFER = 2;

const simsignal_t FAILED_SIGNAL = cComponent::registerSignal("failed");
const simsignal_t MARK_DROP_SIGNAL = cComponent::registerSignal("markDrop");
const simsignal_t MTU_SIGNAL = cComponent::registerSignal("mtu");
const simsignal_t QUEUE_DROP_SIGNAL = cComponent::registerSignal("queueDrop");
const simsignal_t QUEUE_LENGTH_SIGNAL = cComponent::registerSignal("queueLength");
} // namespace

TunEndpoint::~TunEndpoint()
{
    cancelAndDelete(startTimer);
    cancelAndDelete(stopTimer);
}

void TunEndpoint::initialize(int stage)
{
    SimpleModule::initialize(stage);
    if (stage == INITSTAGE_LOCAL) {
        // NED allows a simple module no submodules, and users' simple modules could not extend a compound one.
        txQueue = TunQueue::create(*this, *this, static_cast<int>(intInRange(par("queueCapacity"), 1)));
        work = Work::ofProcess(*this);
        hasBlockingRead = par("blockingRead");
        readInterval = doubleInRange(par("readInterval"), 0, 1);
        duration = timeParameter(par("duration"));
        startTimer = new cMessage("start");
        stopTimer = new cMessage("stop");
        status = "down";
        WATCH(status);
        WATCH(queueLength);
    }
    else if (stage == INITSTAGE_STATIC_ROUTING) {
        checkTransport();
        configureDevice();
    }
    else if (stage == INITSTAGE_APPLICATION_LAYER) {
        refuseRoutesAround();
        record = &Ledger::get().addTunnelEnd(*this, false);
        if (par("role").stdstringValue() == "client")
            scheduleAtStartTime(this, milestone, startTimer);
        else
            transportBelow(this).listen([this](IConnection& offered) -> IConnection::IListener * {
                if (std::exchange(used, true) && !par("acceptsReconnect").boolValue()) {
                    EV_INFO << "A further connection is refused, because acceptsReconnect is false.\n";
                    return nullptr;
                }
                if (connection != nullptr) {
                    EV_INFO << "A new connection takes the place of the tunnel's present one.\n";
                    takeDown();
                    connection->abort();
                    replacedConnections++;
                }
                connection = &offered;
                return this;
            });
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
                            "put a security layer such as Tls between it and the carrier");
    mtu = static_cast<int>(
        intInRange(par("mtu"), MIN_MTU, std::min<int64_t>(MAX_MTU, longestMessage - headerSize.get())));
    if (service.mssLimit)
        mssLimit = service.mssLimit(mtu);
}

// After the network configurator has assigned addresses, and before the routing table derives routes from them.
void TunEndpoint::configureDevice()
{
    device = dynamic_cast<NetworkInterface *>(findModuleByPath(par("deviceModule")));
    driver = device != nullptr ? dynamic_cast<TunDriver *>(device->getSubmodule("driver")) : nullptr;
    if (driver == nullptr)
        refuse(par("deviceModule"), "must be the path of a TunDevice");
    driver->open([this](Packet *packet) { onPacketFromHost(packet); }, isInKernel);
    device->setMtu(mtu);

    const Prefix own = parsePrefix(par("address"), par("address"));
    const auto ipv4 = device->getProtocolDataForUpdate<Ipv4InterfaceData>();
    ipv4->setIPAddress(own.address);
    ipv4->setNetmask(own.netmask);
    // Its own subnet too, in case netmask routes are off: a default route would carry the traffic around the tunnel.
    prefixes = {own};
    for (const std::string& text : cStringTokenizer(par("routes")).asVector())
        prefixes.push_back(parsePrefix(par("routes"), text));
    for (const Prefix& prefix : prefixes) {
        auto *route = new Ipv4Route();
        route->setDestination(prefix.address.doAnd(prefix.netmask));
        route->setNetmask(prefix.netmask);
        route->setInterface(device);
        route->setSourceType(IRoute::MANUAL);
        L3AddressResolver().getIpv4RoutingTableOf(getContainingNode(this))->addRoute(route);
    }
}

// A configurator's computed routes can be more specific than the tunnel's, and the traffic would pass in the clear.
void TunEndpoint::refuseRoutesAround() const
{
    const IIpv4RoutingTable *table = L3AddressResolver().getIpv4RoutingTableOf(getContainingNode(this));
    for (int index = 0; index < table->getNumRoutes(); index++) {
        const Ipv4Route *route = table->getRoute(index);
        const NetworkInterface *out = route->getInterface();
        if (out == nullptr || out->getSubmodule("driver") != nullptr)
            continue;
        const Prefix attached{out->getIpv4Address(), out->getIpv4Netmask()};
        if (attached.contains(route->getDestination()) && route->getNetmask() >= attached.netmask)
            continue;
        // Beside a default route into the tunnel, one must lead around it to the peer.
        for (const Prefix& prefix : prefixes)
            if (!prefix.netmask.isUnspecified() && prefix.contains(route->getDestination()) &&
                route->getNetmask() >= prefix.netmask)
                throw cRuntimeError("The route to %s/%d over %s leads around the tunnel to %s/%d. Give this host "
                                    "only a default route, or the tunnel other prefixes",
                                    route->getDestination().str(false).c_str(), route->getNetmask().getNetmaskLength(),
                                    out->getInterfaceName(), prefix.address.str(false).c_str(),
                                    prefix.netmask.getNetmaskLength());
    }
}

void TunEndpoint::handleMessage(cMessage *message)
{
    if (forwarding->run(message))
        return;
    if (message == startTimer) {
        record->onStarted();
        connection = &transportBelow(this).connect(*this);
    }
    else {
        EV_INFO << "The tunnel closes, because it has been up for its duration of " << duration << " s.\n";
        close();
    }
}

void TunEndpoint::onPacketFromHost(Packet *packet)
{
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
    const ChunkPtr ipPacket = withMssLimit(packet.peekData());
    nextReadAt = simTime() + readInterval;
    payForCopying(ipPacket);
    const auto frame = makeShared<TunFrame>();
    frame->setChunkLength(headerSize + ipPacket->getChunkLength());
    frame->setIpPacket(ipPacket);
    frame->markImmutable();
    // The traffic inside has its own recovery, so a carrier that can drop or reorder is free to.
    Delivery delivery;
    delivery.ordered = false;
    delivery.maxRetransmissions = 0;
    if (isInKernel) {
        delivery.dontFragment = packet.peekAtFront<Ipv4Header>()->getDontFragment();
        delivery.charge = takeCharge(packet);
    }
    if (ecnMode != EcnMode::Off)
        delivery.ecn = protocol::outerEcn(ecnMode, ecnOf(ipPacket));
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
    if (up && hasBlockingRead)
        forwarding->onReaderBlocked(isBlocked);
}

void TunEndpoint::deliver(const ChunkPtr& ipPacket)
{
    payForCopying(ipPacket);
    work.then([this, packet = withMssLimit(ipPacket)] { driver->write(packet); });
}

void TunEndpoint::onOpened()
{
    Enter_Method("onOpened");
    up = true;
    record->onOpened();
    status.follow([this] {
        return opp_stringf("%s, MTU %d, queue %s", device->getIpv4Address().str().c_str(), device->getMtu(),
                           txQueue->describeLength().c_str());
    });
    // Fragments of fragments would multiply with each further layer.
    if (const int64_t room = connection->packetBytes() - headerSize.get(); followsPathMtu() && room < MIN_MTU)
        throw cRuntimeError(
            "The headers of this tunnel and of those around it leave %d bytes of a packet, and IP needs "
            "%d. Use fewer layers or a larger MTU",
            static_cast<int>(std::max<int64_t>(room, 0)), MIN_MTU);
    onPacketBytesChanged();
    EV_INFO << "The tunnel is up, with the address " << device->getIpv4Address() << " and an MTU of "
            << device->getMtu() << " bytes.\n";
    if (duration != SIMTIME_MAX)
        scheduleAfter(duration, stopTimer);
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
    const int before = device->getMtu();
    device->setMtu(static_cast<int>(std::clamp<int64_t>(connection->packetBytes() - headerSize.get(), MIN_MTU, mtu)));
    if (device->getMtu() != before)
        EV_INFO << "The tunnel's MTU changes from " << before << " to " << device->getMtu()
                << " bytes, so that a packet fits the path below.\n";
    emit(MTU_SIGNAL, device->getMtu());
}

void TunEndpoint::onPeerClosed()
{
    Enter_Method_Silent();
    EV_INFO << "The peer has closed the tunnel.\n";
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
    if (replacedConnections > 0) {
        replacedConnections--;
        return;
    }
    takeDown();
    connection = nullptr;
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
    up = false;
    status = "down";
    cancelEvent(stopTimer);
    forwarding->stop();
    discardQueue();
    queueLength = 0;
    emit(QUEUE_LENGTH_SIGNAL, queueLength);
}

} // namespace tunnelsim
