#include "tunnelsim/carrier/tcp/inet/TunnelTcp.h"

#include "tunnelsim/carrier/tcp/TcpProfile.h"
#include "tunnelsim/carrier/tcp/inet/TunnelTcpConnection.h"
#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/common/PacketContent.h"
#include "tunnelsim/common/Parameters.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/EcnTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/networklayer/contract/IRoutingTable.h>
#include <inet/networklayer/ipv4/IcmpHeader.h>

namespace tunnelsim {

Define_Module(TunnelTcp);

namespace {
uint64_t keyOf(const L3Address& peer, uint64_t peerPort, uint64_t ownPort)
{
    return uint64_t{ipv4Of(peer).getInt()} << 32 | peerPort << 16 | ownPort;
}
} // namespace

void TunnelTcp::initialize(int stage)
{
    Tcp::initialize(stage);
    if (stage != INITSTAGE_LOCAL)
        return;
    profile = readTcpProfile(*this);
    hostController = parseParameter(par("congestionControl"), protocol::controllerNamed);
    intInRange(par("mss"), protocol::MIN_MSS, 65495);
    intInRange(par("advertisedWindow"), protocol::MIN_MSS, TCP_MAX_WIN << 14);
    refuseUnusedParameters();
}

// These configure INET's own sender. Ignoring them would pass off the same results as different ones.
void TunnelTcp::refuseUnusedParameters()
{
    const auto require = [this](const char *name, const std::string& value, const char *instead) {
        if (par(name).str() != value)
            refuse(par(name), "must stay " + value + ": TunnelTcp " + instead);
    };
    require("tcpAlgorithmClass", "\"TcpReno\"", "is set up by `profile` and `congestionControl`");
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

ITcpStream *TunnelTcp::findStream(int socketId)
{
    return findConnection(socketId);
}

SenderState TunnelTcp::senderStateOf(int socketId)
{
    const ITcpStream *stream = findStream(socketId);
    return stream != nullptr ? stream->senderState() : SenderState{};
}

void TunnelTcp::chooseController(int socketId, const protocol::ControllerFactory& controller)
{
    chosenControllers[socketId] = controller;
}

protocol::ControllerFactory TunnelTcp::takeController(int socketId)
{
    const auto chosen = chosenControllers.extract(socketId);
    return chosen ? chosen.mapped() : hostController;
}

NetworkInterface *TunnelTcp::interfaceTowards(const L3Address& destination)
{
    const IRoutingTable *table = findRoutingTable(*getContainingNode(this), versionOf(destination));
    return table != nullptr ? table->getOutputInterfaceForDestination(destination) : nullptr;
}

tcp::TcpSendQueue *TunnelTcp::createSendQueue()
{
    return new IndexedSendQueue();
}

tcp::TcpReceiveQueue *TunnelTcp::createReceiveQueue()
{
    return new IndexedReceiveQueue();
}

// INET's connection asks for ECT(1), which RFC 9331 has since given to L4S.
void TunnelTcp::sendFromConn(cMessage *message, const char *gateName, int gateIndex)
{
    if (auto *segment = dynamic_cast<Packet *>(message))
        if (const auto ecn = segment->findTagForUpdate<EcnReq>();
            ecn && ecn->getExplicitCongestionNotification() == IP_ECN_ECT_1)
            ecn->setExplicitCongestionNotification(IP_ECN_ECT_0);
    Tcp::sendFromConn(message, gateName, gateIndex);
}

void TunnelTcp::sendInSeries(Packet *segment, const PacketSeries& series)
{
    Enter_Method("sendInSeries");
    take(segment);
    series.send(segment);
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
    if (passToEstablished(packet))
        return;
    if (isIcmp(*packet)) {
        handleIcmp(*packet);
        delete packet;
    }
    else
        Tcp::handleLowerPacket(packet);
}

// INET peeks at the header twice, searches the tags four times, and compares whole addresses down a tree.
bool TunnelTcp::passToEstablished(Packet *segment)
{
    const auto *header = frontChunkOf<tcp::TcpHeader>(*segment);
    const L3AddressInd *addresses = nullptr;
    for (int i = segment->getNumTags() - 1; i >= 0 && addresses == nullptr; i--)
        addresses = tagAs<L3AddressInd>(*segment->getTag(i));
    if (header == nullptr || addresses == nullptr || header->getChecksumMode() != CHECKSUM_DECLARED_CORRECT)
        return false;
    const L3Address source = addresses->getSrcAddress();
    const L3Address destination = addresses->getDestAddress();
    const Ptr<const tcp::TcpHeader> shared(header);
    const uint64_t key = keyOf(source, header->getSrcPort(), header->getDestPort());
    tcp::TcpConnection *& connection = established[key];
    if (connection == nullptr || connection->getRemoteAddress() != source ||
        connection->getLocalAddress() != destination) {
        connection = findConnForSegment(shared, source, destination);
        if (connection == nullptr || connection->getFsmState() != tcp::TCP_S_ESTABLISHED) {
            established.erase(key);
            return false;
        }
    }
    if (tcp::TcpConnection *found = connection; !found->processTCPSegment(segment, shared, source, destination))
        removeConnection(found);
    return true;
}

void TunnelTcp::forgetConnection(const tcp::TcpConnection& connection)
{
    if (!connection.getRemoteAddress().isUnspecified())
        established.erase(keyOf(connection.getRemoteAddress(), connection.getRemotePort(), connection.getLocalPort()));
}

void TunnelTcp::handleIcmp(const Packet& packet)
{
    const std::optional<TooBigReport> report = tooBigReportIn(packet);
    if (!report)
        return;
    const auto it = tcpConnMap.find(
        {report->quoted.source, report->quoted.destination, report->sourcePort, report->destinationPort});
    if (it != tcpConnMap.end())
        static_cast<TunnelTcpConnection *>(it->second)->onPathMtu(report->mtu);
}

} // namespace tunnelsim
