#include "tunnelsim/carrier/tcp/TunnelTcp.h"

#include "tunnelsim/carrier/tcp/QueuedSegmentTag_m.h"
#include "tunnelsim/carrier/tcp/TunnelTcpConnection.h"
#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/Parameters.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/Simsignals.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/contract/IRoutingTable.h>
#include <inet/networklayer/ipv4/IcmpHeader.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>

namespace tunnelsim {

Define_Module(TunnelTcp);

void TunnelTcp::initialize(int stage)
{
    Tcp::initialize(stage);
    if (stage != INITSTAGE_LOCAL)
        return;
    readProfile();
    refuseUnusedParameters();
    if (par("interfaceBackPressure")) {
        getContainingNode(this)->subscribe(packetPulledSignal, this);
        getContainingNode(this)->subscribe(packetDroppedSignal, this);
    }
}

void TunnelTcp::readProfile()
{
    using protocol::Backoff, protocol::LossDetection, protocol::Nagle, protocol::Reduction, protocol::RtoFormula;
    constexpr double LONGEST_RTO_S = 3600;
    profile.initialRto = toDuration(doubleInRange(par("initialRto"), 0.001, LONGEST_RTO_S));
    profile.minRto = toDuration(doubleInRange(par("minRto"), 0.001, LONGEST_RTO_S));
    profile.maxRto = toDuration(doubleInRange(par("maxRto"), par("minRto"), LONGEST_RTO_S));
    profile.rtoFormula =
        choose<RtoFormula>(par("rtoFormula"), {{"rfc6298", RtoFormula::Rfc6298}, {"linux", RtoFormula::Linux}});
    profile.backoff = choose<Backoff>(par("backoff"), {{"rfc", Backoff::Rfc}, {"freebsd", Backoff::FreeBsd}});
    profile.maxRetransmissions = static_cast<int>(intInRange(par("maxRetransmissions"), 0));
    profile.timerTick = toDuration(doubleInRange(par("timerTick"), 0, 0.5));
    profile.lossDetection = choose<LossDetection>(
        par("lossDetection"), {{"rack", LossDetection::Rack}, {"dupthresh", LossDetection::DupThreshold}});
    profile.tailLossProbe = par("tailLossProbe");
    profile.undo = par("undo");
    profile.reduction = choose<Reduction>(
        par("rateReduction"), {{"proportional", Reduction::Proportional}, {"immediate", Reduction::Immediate}});
    profile.initialWindow = static_cast<int>(intInRange(par("initialWindow"), 1, 100000));
    profile.nagle = choose<Nagle>(par("nagleRule"), {{"minshall", Nagle::Minshall}, {"rfc896", Nagle::Rfc896}});
    if (!par("nagleEnabled"))
        profile.nagle = Nagle::Off;
    profile.ackDelay = toDuration(doubleInRange(par("ackDelay"), 0, 0.5));
    if (!par("delayedAcksEnabled"))
        profile.ackDelay = {};
    profile.adaptiveAcks = par("adaptiveAcks");
    using protocol::BufferAccounting;
    profile.sendBufferAccounting = choose<BufferAccounting>(
        par("sendBufferAccounting"), {{"memory", BufferAccounting::Memory}, {"payload", BufferAccounting::Payload}});
    profile.maxSendBuffer = intInRange(par("maxSendBuffer"), 1, 1 << 30);
    profile.minSendBuffer = std::min(intInRange(par("minSendBuffer"), 1), profile.maxSendBuffer);
    profile.initialReceiveBuffer = intInRange(par("initialReceiveBuffer"), TunnelTcpConnection::MIN_MSS);

    intInRange(par("mss"), TunnelTcpConnection::MIN_MSS, 65495);
    intInRange(par("advertisedWindow"), TunnelTcpConnection::MIN_MSS, TCP_MAX_WIN << 14);
}

// These configure INET's own sender. Ignoring them would pass off the same results as different ones.
void TunnelTcp::refuseUnusedParameters()
{
    const auto require = [this](const char *name, const std::string& value, const char *instead) {
        if (par(name).str() != value)
            refuse(par(name), "must stay " + value + ": TunnelTcp " + instead);
    };
    require("tcpAlgorithmClass", "\"TcpReno\"", "is set up by `profile`");
    require("ecnWillingness", "false", "has no ECN");
    require("increasedIWEnabled", "false", "has `initialWindow`");
    require("limitedTransmitEnabled", "false", "always sends new data for a segment that left the network");
    require("dupthresh", "3", "has `lossDetection`");
    require("initialSsthresh", "4294967295", "starts without a threshold");
}

tcp::TcpConnection *TunnelTcp::createConnection(int socketId)
{
    cModuleType *type = cModuleType::get("tunnelsim.carrier.tcp.TunnelTcpConnection");
    const std::string name = "conn-" + std::to_string(socketId);
    auto *connection = check_and_cast<TunnelTcpConnection *>(type->createScheduleInit(name.c_str(), this));
    connection->initConnection(this, socketId);
    return connection;
}

TunnelTcpConnection *TunnelTcp::findConnection(int socketId)
{
    return static_cast<TunnelTcpConnection *>(findConnForApp(socketId));
}

NetworkInterface *TunnelTcp::interfaceTowards(const L3Address& destination)
{
    auto *table = dynamic_cast<IRoutingTable *>(findModuleByPath("^.ipv4.routingTable"));
    if (table == nullptr || destination.getType() != L3Address::IPv4)
        return nullptr;
    return table->getOutputInterfaceForDestination(destination);
}

tcp::TcpSendQueue *TunnelTcp::createSendQueue()
{
    return new IndexedSendQueue();
}

tcp::TcpReceiveQueue *TunnelTcp::createReceiveQueue()
{
    return new IndexedReceiveQueue();
}

void TunnelTcp::handleUpperCommand(cMessage *message)
{
    // A command can cross the news that its connection is gone. INET would make a new one for it, and throw.
    const int socketId = check_and_cast<ITaggedObject *>(message)->getTags().getTag<SocketReq>()->getSocketId();
    const short kind = message->getKind();
    const bool needsConnection =
        kind == TCP_C_ACCEPT || kind == TCP_C_SEND || kind == TCP_C_READ || kind == TCP_C_CLOSE || kind == TCP_C_ABORT;
    if (needsConnection && findConnForApp(socketId) == nullptr)
        delete message;
    else
        Tcp::handleUpperCommand(message);
}

void TunnelTcp::handleLowerPacket(Packet *packet)
{
    if (packet->getTag<PacketProtocolTag>()->getProtocol() == &Protocol::icmpv4) {
        handleIcmp(packet);
        delete packet;
    }
    else
        Tcp::handleLowerPacket(packet);
}

void TunnelTcp::handleIcmp(Packet *packet)
{
    const auto tooBig = dynamicPtrCast<const IcmpPtb>(packet->popAtFront<IcmpHeader>());
    if (tooBig == nullptr)
        return;
    const auto ip = packet->popAtFront<Ipv4Header>();
    const auto quoted = packet->peekAtFront<tcp::TcpHeader>(B(8), Chunk::PF_ALLOW_INCOMPLETE);
    const auto it =
        tcpConnMap.find({ip->getSrcAddress(), ip->getDestAddress(), quoted->getSrcPort(), quoted->getDestPort()});
    if (it != tcpConnMap.end())
        static_cast<TunnelTcpConnection *>(it->second)->onPathMtu(tooBig->getMtu());
}

void TunnelTcp::receiveSignal(cComponent * /*source*/, simsignal_t /*signal*/, cObject *object, cObject * /*details*/)
{
    auto *packet = dynamic_cast<Packet *>(object);
    if (packet == nullptr || packet->findTag<QueuedSegmentTag>() == nullptr)
        return;
    if (TunnelTcpConnection *connection = findConnection(packet->removeTag<QueuedSegmentTag>()->getSocketId()))
        connection->onSegmentLeftHost();
}

} // namespace tunnelsim
