#include "tunnelsim/ledger/StockApplications.h"

#include "tunnelsim/ledger/Applications.h"
#include "tunnelsim/ledger/Portions.h"
#include "tunnelsim/ledger/StockPlans.h"
#include "tunnelsim/ledger/Verdict.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/ProtocolTag_m.h>
#include <inet/common/socket/SocketTag_m.h>
#include <inet/networklayer/common/L3AddressTag_m.h>
#include <inet/transportlayer/common/L4PortTag_m.h>
#include <inet/transportlayer/contract/sctp/SctpCommand_m.h>
#include <inet/transportlayer/contract/tcp/TcpCommand_m.h>
#include <inet/transportlayer/contract/udp/UdpCommand_m.h>

namespace tunnelsim {

class SocketTap : public cIdealChannel {
  public:
    static void insertAfter(cGate& gate, std::function<void(cMessage&)> observer)
    {
        auto *tap = check_and_cast<SocketTap *>(cChannelType::get("tunnelsim.ledger.SocketTap")->create("tap"));
        tap->observer = std::move(observer);
        gate.reconnectWith(tap, true);
        if (!tap->parametersFinalized())
            tap->finalizeParameters();
    }

    Result processMessage(cMessage *message, const SendOptions& /*options*/, simtime_t /*time*/) override
    {
        observer(*message);
        return {};
    }

  private:
    std::function<void(cMessage&)> observer;
};

Define_Channel(SocketTap);

namespace {

/// Empty if the indication tells of none.
const char *failureIn(const Protocol *protocol, short kind)
{
    static const std::map<std::pair<const Protocol *, int>, const char *> failures{
        {{&Protocol::tcp, TCP_I_CONNECTION_REFUSED}, "TCP connection refused"},
        {{&Protocol::tcp, TCP_I_CONNECTION_RESET}, "TCP connection reset"},
        {{&Protocol::tcp, TCP_I_TIMED_OUT}, "TCP timed out"},
        {{&Protocol::sctp, SCTP_I_CONNECTION_REFUSED}, "SCTP association refused"},
        {{&Protocol::sctp, SCTP_I_ABORT}, "SCTP association aborted"},
        {{&Protocol::sctp, SCTP_I_TIMED_OUT}, "SCTP timed out"},
        {{&Protocol::sctp, SCTP_I_CONN_LOST}, "SCTP timed out"},
    };
    const auto found = failures.find({protocol, kind});
    return found != failures.end() ? found->second : "";
}

} // namespace

StockApplications::StockApplications(Ledger& ledger, cModule& network) : ledger(ledger)
{
    for (cModule *application : applicationsIn(network)) {
        if (containsTunnelsim(*application))
            continue;
        SocketTap::insertAfter(*application->gate("socketOut"), [=](cMessage& sent) { onSent(*application, sent); });
        SocketTap::insertAfter(*application->gate("socketIn")->getPreviousGate(),
                               [=](cMessage& received) { onReceived(*application, received); });
        applications.push_back(application);
    }
}

Flow& StockApplications::flowFrom(const cModule& application, Socket& socket, const Destination& destination)
{
    Flow *& flow = socket.outgoing[destination];
    if (flow == nullptr) {
        const bool isDatagrams = socket.protocol == &Protocol::udp;
        flow = &ledger.addFlow(application, isDatagrams ? Flow::Kind::Paced : Flow::Kind::Transfer, false);
        flow->isReliable = !isDatagrams;
        if (auto *tcp = dynamic_cast<ISenderStates *>(getContainingNode(&application)->getSubmodule("tcp"));
            tcp != nullptr && socket.protocol == &Protocol::tcp)
            flow->senderState = [tcp, id = socket.id] { return tcp->senderStateOf(id); };
        flow->onStarted();
        if (socket.incoming != nullptr) // a reply's time counts from the other end's connect
            flow->startedAt = socket.incoming->startedAt;
    }
    return *flow;
}

void StockApplications::onSent(const cModule& application, cMessage& message)
{
    auto *tagged = dynamic_cast<ITaggedObject *>(&message);
    const auto request = tagged != nullptr ? tagged->getTags().findTag<DispatchProtocolReq>() : nullptr;
    const auto id = tagged != nullptr ? tagged->getTags().findTag<SocketReq>() : nullptr;
    const Protocol *protocol = request != nullptr && id != nullptr ? request->getProtocol() : nullptr;
    if (protocol != &Protocol::tcp && protocol != &Protocol::udp && protocol != &Protocol::sctp)
        return;
    Socket& socket = sockets[id->getSocketId()];
    socket.id = id->getSocketId();
    socket.protocol = protocol;
    if (auto *packet = dynamic_cast<Packet *>(&message); packet != nullptr && packet->getByteLength() > 0)
        onWritten(application, socket, *packet);
    else if ((protocol == &Protocol::tcp && message.getKind() == TCP_C_OPEN_ACTIVE) ||
             (protocol == &Protocol::sctp && message.getKind() == SCTP_C_ASSOCIATE))
        flowFrom(application, socket, {});
    else if ((protocol == &Protocol::tcp && message.getKind() == TCP_C_CLOSE) ||
             (protocol == &Protocol::sctp &&
              (message.getKind() == SCTP_C_CLOSE || message.getKind() == SCTP_C_SHUTDOWN)))
        socket.isClosed = true;
    else if (protocol == &Protocol::udp && message.getKind() == UDP_C_CLOSE)
        for (const auto& [destination, flow] : socket.outgoing)
            flow->onClosed("");
}

void StockApplications::onWritten(const cModule& application, Socket& socket, Packet& packet)
{
    if (const std::vector<Portion> echoed = portionsOf(packet); !echoed.empty() || echoesStream(application)) {
        for (const Portion& portion : echoed)
            if (Flow& flow = ledger.flows.at(portion.origin.flow); !flow.isReliable)
                flow.messages.echoes.onSent(portion.origin.dueAt);
        return;
    }
    const auto address = packet.findTag<L3AddressReq>();
    const auto port = packet.findTag<L4PortReq>();
    const bool isAddressed = socket.protocol == &Protocol::udp && address != nullptr && port != nullptr;
    Flow& flow = isAddressed ? flowFrom(application, socket, {address->getDestAddress().str(), port->getDestPort()})
                             : flowFrom(application, socket, {});
    if (!flow.isReliable || connectedApplications.count(&application) > 0)
        flow.onOpened();
    flow.onWritten(packet.getByteLength());
    flow.onAllWritten(); // as far as anybody can tell
    if (!flow.isReliable)
        flow.messages.onWritten(simTime());
    if (socket.protocol != &Protocol::sctp)
        mark(packet, {flow.id, simTime()});
}

void StockApplications::onReceived(const cModule& application, cMessage& message)
{
    auto *tagged = dynamic_cast<ITaggedObject *>(&message);
    const auto id = tagged != nullptr ? tagged->getTags().findTag<SocketInd>() : nullptr;
    if (id == nullptr)
        return;
    Socket& socket = sockets[id->getSocketId()];
    auto *indication = dynamic_cast<Message *>(&message);
    if (const auto *packet = dynamic_cast<Packet *>(&message); packet != nullptr && packet->getByteLength() > 0)
        onRead(application, socket, *packet);
    else if (indication == nullptr)
        return;
    else if (dynamic_cast<TcpConnectInfo *>(message.getControlInfo()) != nullptr ||
             (message.getKind() == SCTP_I_ESTABLISHED && indication->findTag<SctpConnectReq>() != nullptr))
        onEstablished(application, socket, *indication);
    else if (Flow *flow = socket.connection(); flow != nullptr && !flow->isOver())
        flow->onFailed(failureIn(socket.protocol, message.getKind()));
}

void StockApplications::onEstablished(const cModule& application, Socket& socket, Message& indication)
{
    connectedApplications.insert(&application);
    if (Flow *flow = socket.connection())
        flow->onOpened();
    const auto association = indication.findTag<SctpConnectReq>();
    if (association == nullptr)
        return;
    const auto other = unpairedAssociations.find({association->getRemotePort(), association->getLocalPort()});
    if (other == unpairedAssociations.end()) {
        unpairedAssociations.insert({{association->getLocalPort(), association->getRemotePort()}, &socket});
        return;
    }
    socket.peer = other->second;
    socket.peer->peer = &socket;
    unpairedAssociations.erase(other);
}

void StockApplications::onRead(const cModule& application, Socket& socket, const Packet& packet)
{
    std::vector<Portion> portions = portionsOf(packet);
    if (const Flow *flow = socket.peer != nullptr ? socket.peer->connection() : nullptr)
        portions = {{{flow->id, simTime()}, packet.getByteLength(), true}};
    for (const Portion& portion : portions) {
        Flow& flow = ledger.flows.at(portion.origin.flow);
        flow.attach(application, simTime(), {});
        if (flow.receiver != &application) { // an echo
            flow.messages.echoes.onArrived(portion.origin.dueAt);
            continue;
        }
        socket.incoming = &flow;
        flow.onRead(portion.bytes);
        if (flow.messages.count() > 0 && portion.endsWrite)
            flow.onMessageRead(portion.origin.dueAt);
    }
}

bool StockApplications::isBusy()
{
    const std::set<const cModule *> waiting = modulesWithTimers();
    for (const cModule *application : applications)
        if (simTime() < plannedStopOf(*application) || (hasFiniteWork(*application) && waiting.count(application) > 0))
            return true;
    // One that goes on for ever is waited for only with what it had begun at the first call.
    const bool isFirstCall = !std::exchange(hasBeenAsked, true);
    bool isAnyBusy = false;
    for (auto& [id, socket] : sockets) {
        const Flow *flow = socket.connection();
        if (flow == nullptr || !flow->isReliable || flow->failedAt)
            continue;
        if (isFirstCall)
            socket.awaitedBytes = flow->bytesWritten;
        const bool isInSession = socket.awaitedBytes > 0 && !socket.isClosed && hasFiniteSessions(flow->module);
        isAnyBusy = isAnyBusy || (isInSession && waiting.count(&flow->module) > 0) ||
                    ((isInSession || flow->bytesRead < socket.awaitedBytes) && !hasLongStalled(*flow));
    }
    return isAnyBusy;
}

void StockApplications::finish()
{
    for (const cModule *application : applications)
        if (simTime() < plannedStartOf(*application))
            ledger.addProbe(*application, true);
    for (auto& [id, socket] : sockets)
        if (Flow *out = socket.connection(); out != nullptr && out->isReliable)
            classify(*out, socket.incoming);

    const std::set<const cModule *> waiting = modulesWithTimers();
    std::set<const Flow *> unfinished;
    for (const auto& [id, socket] : sockets) {
        const Flow *out = socket.connection();
        if (out != nullptr && out->isTraffic &&
            (out->failedAt || !out->isOver() || (!socket.isClosed && waiting.count(&out->module) > 0)))
            unfinished.insert({out, socket.incoming});
    }
    for (auto& [id, socket] : sockets)
        if (Flow *in = socket.incoming; in != nullptr && in->isReliable && in->isOver() &&
                                        in->bytesRead == in->bytesWritten && unfinished.count(in) == 0)
            in->onComplete();
}

void StockApplications::classify(Flow& out, Flow *in) const
{
    // It may reconnect by itself, and may go on until a time limit. It must not hang.
    out.isTraffic = out.bytesWritten > 0 || !out.openedAt;
    out.hasEnd = out.bytesRead < out.bytesWritten && hasLongStalled(out);
    out.isRequired = out.isRequired && (out.hasEnd || connectedApplications.count(&out.module) == 0);
    if (in == nullptr || out.bytesWritten == 0)
        return;
    // Of two equal directions, the later is the answer.
    const bool sendsMore = std::pair(out.bytesWritten, in->id) > std::pair(in->bytesWritten, out.id);
    out.kind = sendsMore ? Flow::Kind::Exchange : Flow::Kind::Request;
    in->kind = sendsMore ? Flow::Kind::Request : Flow::Kind::Exchange;
    in->failedAt = in->failedAt ? in->failedAt : out.failedAt;
}

} // namespace tunnelsim
