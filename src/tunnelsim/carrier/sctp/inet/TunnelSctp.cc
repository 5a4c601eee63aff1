#include "tunnelsim/carrier/sctp/inet/TunnelSctp.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/IcmpMessage.h"
#include "tunnelsim/common/Parameters.h"

#include <inet/common/ProtocolTag_m.h>
#include <inet/common/packet/Message.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>

#include <set>

namespace tunnelsim {

namespace {
// They would get the routing table of IPv4.
void refuseInetsOwnOverIpv6(const cMessage& message)
{
    const auto *request = dynamic_cast<const Request *>(&message);
    const auto open = request != nullptr ? request->findTag<SctpOpenReq>() : nullptr;
    if (!open)
        return;
    const AddressVector& further = open->getRemoteAddresses();
    if (versionOf(further.empty() ? open->getRemoteAddr() : further.front()) == IpVersion::V6)
        throw cRuntimeError("INET's own SCTP applications cannot use IPv6 here. Use a stack with an SctpCarrier");
}
} // namespace

Define_Module(TunnelSctp);

void TunnelSctp::checkParameters()
{
    if (std::exchange(checked, true))
        return;
    std::set<std::string> used{
        "interfaceTableModule", "routingTableModule", "checksumMode", "displayStringTextFormat", "sackNow", "profile"};
    const auto use = [&](const char *name) -> cPar& {
        used.insert(name);
        return par(name);
    };
    constexpr double HOUR = 3600;
    constexpr int LEAST_WINDOW = 8192; // well above the 3000 bytes below which INET takes a window for closed
    intInRange(use("arwnd"), LEAST_WINDOW, 1 << 30);
    doubleInRange(use("rtoMin"), 0.001, HOUR);
    doubleInRange(use("rtoMax"), par("rtoMin"), HOUR);
    doubleInRange(use("rtoInitial"), 0.001, par("rtoMax"));
    doubleInRange(use("rtoAlpha"), 0, 1);
    doubleInRange(use("rtoBeta"), 0, 1);
    intInRange(use("assocMaxRetrans"), 1); // with 0, one lost packet would end the association
    intInRange(use("pathMaxRetrans"), 0);
    intInRange(use("maxInitRetrans"), 1, 1000);
    doubleInRange(use("hbInterval"), 0.001, 24 * HOUR);
    doubleInRange(use("validCookieLifetime"), 10, 24 * HOUR);
    doubleInRange(use("sackPeriod"), 0, 0.5);
    intInRange(use("sackFrequency"), 1, 100);
    intInRange(use("numGapReports"), 1);
    intInRange(use("maxBurst"), 1, 500);
    intInRange(use("initialWindow"), 0, 1000);

    for (int index = 0; index < getNumParams(); index++) {
        const cPar& parameter = par(index);
        const char *setting =
            getEnvir()->getConfigEx()->getParameterValue(getFullPath().c_str(), parameter.getName(), true);
        if (used.count(parameter.getName()) == 0 && !opp_isempty(setting) && strcmp(setting, "default") != 0)
            refuse(parameter,
                   "must be left unset: an SctpCarrier has its own scheduler, sendBuffer, nagle, cmt, "
                   "failBack and addressChanges, fragments to the MTU, and uses no other extension of INET's");
    }
}

protocol::PathSettings TunnelSctp::pathSettings() const
{
    protocol::PathSettings settings;
    settings.pathMaxRetransmissions = par("pathMaxRetrans");
    settings.associationMaxRetransmissions = par("assocMaxRetrans");
    settings.heartbeatInterval = toDuration(par("hbInterval").doubleValue());
    return settings;
}

TunnelSctpAssociation& TunnelSctp::createAssociation()
{
    Enter_Method_Silent();
    if (socketOptions == nullptr)
        socketOptions = collectSocketOptions();
    const int id = SctpSocket::getNewAssocId();
    cModuleType *type = cModuleType::get("tunnelsim.carrier.sctp.TunnelSctpAssociation");
    auto *association = check_and_cast<TunnelSctpAssociation *>(
        type->createScheduleInit(("assoc-" + std::to_string(id)).c_str(), this));
    association->initAssociation(this, 0, id, rt, ift);
    sctpAppAssocMap[{0, id}] = association;
    return *association;
}

bool TunnelSctp::listen(int port, Listener listener)
{
    return listenersByPort.emplace(port, std::move(listener)).second;
}

void TunnelSctp::handleMessage(cMessage *message)
{
    auto *packet = dynamic_cast<Packet *>(message);
    if (packet != nullptr && packet->arrivedOn("ipIn") &&
        packet->getTag<PacketProtocolTag>()->getProtocol() == &Protocol::sctp) {
        const auto header = packet->peekAtFront<sctp::SctpHeader>();
        const auto addresses = packet->getTag<L3AddressInd>();
        if (auto *association = associationFor(*header, addresses->getSrcAddress(), addresses->getDestAddress())) {
            numPacketsReceived++;
            association->receive(*packet, addresses->getSrcAddress(), addresses->getDestAddress());
            delete packet;
            return;
        }
    }
    if (packet != nullptr && packet->arrivedOn("ipIn") && isIcmp(*packet)) {
        takeIcmpError(*packet);
        delete packet;
        return;
    }
    refuseInetsOwnOverIpv6(*message);
    Sctp::handleMessage(message);
}

// INET's SCTP takes no part in the life cycle.
void TunnelSctp::onHostDown()
{
    for (const auto& [key, candidate] : std::map(sctpAppAssocMap))
        if (auto *association = dynamic_cast<TunnelSctpAssociation *>(candidate))
            association->user->onCutOff(HOST_DOWN);
}

// INET's SCTP ignores ICMP.
void TunnelSctp::takeIcmpError(const Packet& error)
{
    const std::optional<TooBigReport> report = tooBigReportIn(error);
    if (!report)
        return;
    // The source is whichever address IP chose, so the association is known by its ports and its peer.
    for (const auto& [key, candidate] : sctpAppAssocMap)
        if (auto *association = dynamic_cast<TunnelSctpAssociation *>(candidate);
            association && association->localPort == report->sourcePort &&
            association->remotePort == report->destinationPort && association->getPath(report->quoted.destination)) {
            association->receiveTooBig(report->quoted.destination, report->mtu);
            return;
        }
}

// This is the one virtual call on a packet's way from an association to IP.
void TunnelSctp::send(cMessage *message, const char *gateName, int gateIndex)
{
    auto *packet = dynamic_cast<Packet *>(message);
    if (packet == nullptr || strcmp(gateName, "ipOut") != 0) {
        Sctp::send(message, gateName, gateIndex);
        return;
    }
    const auto socket = packet->findTag<SocketReq>();
    const auto known = socket ? sctpAppAssocMap.find({0, socket->getSocketId()}) : sctpAppAssocMap.end();
    auto *association = known != sctpAppAssocMap.end() ? dynamic_cast<TunnelSctpAssociation *>(known->second) : nullptr;
    if (association != nullptr)
        association->user->onSending(*packet);
    transmit(packet, association);
}

void TunnelSctp::transmit(Packet *packet, const TunnelSctpAssociation * /*sender*/)
{
    Sctp::send(packet, "ipOut", -1);
}

TunnelSctpAssociation *TunnelSctp::associationFor(const sctp::SctpHeader& packet, const L3Address& source,
                                                  const L3Address& destination)
{
    if (sctp::SctpAssociation *known =
            findAssocForMessage(source, destination, packet.getSrcPort(), packet.getDestPort(), false))
        return dynamic_cast<TunnelSctpAssociation *>(known);
    // It may come from an address that the association does not have yet. INET would answer with an ABORT.
    for (const auto& [key, candidate] : sctpAppAssocMap)
        if (auto *association = dynamic_cast<TunnelSctpAssociation *>(candidate);
            association && association->isTaggedFor(packet))
            return association;
    const auto listener = listenersByPort.find(packet.getDestPort());
    if (listener == listenersByPort.end() || packet.peekFirstChunk()->getSctpChunkType() != sctp::INIT)
        return nullptr;
    TunnelSctpAssociation& association = createAssociation();
    listener->second(association, destination, source);
    return &association;
}

} // namespace tunnelsim
