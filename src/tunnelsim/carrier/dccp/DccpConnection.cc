#include "tunnelsim/carrier/dccp/DccpConnection.h"

#include "tunnelsim/carrier/WindowReport.h"
#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/RandomBits.h"

#include <cinttypes>

namespace tunnelsim {

namespace dccp = protocol::dccp;
using State = dccp::Endpoint::State;

namespace {
const simsignal_t OVERFLOW_SIGNAL = cComponent::registerSignal("overflow");
const simsignal_t TOO_LONG_SIGNAL = cComponent::registerSignal("tooLong");
const simsignal_t TIMEOUT_SIGNAL = cComponent::registerSignal("timeout");
const simsignal_t LOSS_SIGNAL = cComponent::registerSignal("loss");
const simsignal_t SYNC_SIGNAL = cComponent::registerSignal("sync");

/// Linux leaves room for the longest header before each message.
int64_t memoryOf(const ChunkPtr& message)
{
    constexpr int LONGEST_HEADER = 1020;
    return protocol::packetMemory(LONGEST_HEADER + lengthOf(message));
}

/// Half of the 48 bits' range is left for the connection.
int64_t firstNumber(const cModule& carrier)
{
    return static_cast<int64_t>(randomBits(carrier) >> 17) + 1;
}
} // namespace

DccpConnection::DccpConnection(cSimpleModule& carrier, HostDccp& host, const DccpAddresses& addresses,
                               protocol::Role role, const Limits& limits,
                               std::function<void(const DccpConnection&)> remove)
    : carrier(carrier), host(host), addresses(addresses), limits(limits), remove(std::move(remove)),
      fittingBytes(dataThatFits(mtuOf(routes.to(addresses.peer)))),
      endpoint(protocolTime(), role, firstNumber(carrier), {fittingBytes, limits.timeoutMargin}),
      inbox(limits.receiveBuffer)
{
    host.add(addresses, [this](const dccp::Header& header, const ChunkPtr& data) { receive(header, data); });
    readMtu();
}

void DccpConnection::attach(IListener& newListener)
{
    listener = &newListener;
    transmit();
}

int64_t DccpConnection::dataThatFits(int mtu) const
{
    return std::max(mtu - protocol::ipHeaderBytes(versionOf(addresses.peer)) - dccp::RESERVED_BYTES, 1);
}

// The route may lead into a tunnel, whose MTU changes when it comes up.
void DccpConnection::readMtu()
{
    longestMessage = std::max(longestMessage, dataThatFits(mtuOf(routes.to(addresses.peer))));
    if (const std::optional<int> mtu = routes.pathMtuTo(addresses.peer))
        fittingBytes = dataThatFits(*mtu);
    endpoint.setPacketBytes(fittingBytes);
}

void DccpConnection::onMtuReported()
{
    readMtu();
    updateSoon();
}

void DccpConnection::onHostDown()
{
    aborted = closing = true;
    endpoint.abort(HOST_DOWN);
    endpoint.takeOutput();
    updateSoon();
}

// The listener's side

bool DccpConnection::isWritable() const
{
    return opened && !closing && endpoint.isOpen() && static_cast<int64_t>(unsent.size()) < limits.sendQueue &&
           unsentMemory + inHost.held() < limits.sendBuffer;
}

void DccpConnection::send(const ChunkPtr& data, const Delivery& /*delivery*/)
{
    if (lengthOf(data) > longestMessage)
        throw cRuntimeError(&carrier,
                            "A message of %" PRId64 " bytes does not fit a DCCP packet, which holds %" PRId64
                            " on this interface. DCCP does not fragment",
                            lengthOf(data), longestMessage);
    unsent.push_back(data);
    unsentMemory += memoryOf(data);
    transmit();
    awaitsRoom = awaitsRoom || !isWritable();
}

SenderState DccpConnection::senderState() const
{
    const dccp::Ccid2& congestion = endpoint.congestion();
    SenderState state;
    if (!opened)
        state.limit = SendLimit::Handshake;
    else if (!unsent.empty())
        state.limit = SendLimit::CongestionWindow;
    else if (inHost.held() >= limits.sendBuffer)
        state.limit = SendLimit::HostQueue;
    for (const ChunkPtr& message : unsent)
        state.unsentBytes += lengthOf(message);
    state.recovery = {congestion.window() * fittingBytes, congestion.inFlight() * fittingBytes,
                      toSimTime(congestion.roundTrip()), congestion.delivered(), congestion.timeouts()};
    return state;
}

void DccpConnection::setReceiving(bool enabled)
{
    if (!std::exchange(receiving, enabled) && enabled)
        updateSoon();
}

void DccpConnection::close()
{
    if (!opened)
        abort();
    closing = true;
    transmit();
}

void DccpConnection::abort()
{
    aborted = closing = true;
    endpoint.abort("aborted");
    transmit();
    updateSoon();
}

// The network's side

// A full buffer drops a packet before DCCP sees it, so the sender takes a slow reader for congestion.
void DccpConnection::receive(const dccp::Header& header, const ChunkPtr& data)
{
    const cContextSwitcher context(&carrier);
    if (data && inbox.isFull()) {
        carrier.emit(OVERFLOW_SIGNAL, true);
        return;
    }
    if (endpoint.receive(protocolTime(), header))
        inbox.add(data);
    for (; toldLosses < endpoint.congestion().lost(); toldLosses++)
        carrier.emit(LOSS_SIGNAL, true);
    emitWindow(carrier, *this);
    update();
}

void DccpConnection::transmit()
{
    const cContextSwitcher context(&carrier);
    sendOutput(nullptr);
    for (; !unsent.empty() && endpoint.maySend(); unsent.pop_front()) {
        const ChunkPtr& message = unsent.front();
        unsentMemory -= memoryOf(message);
        if (lengthOf(message) > fittingBytes) {
            EV_WARN << "A message is dropped, because the path takes only " << fittingBytes << " bytes.\n";
            carrier.emit(TOO_LONG_SIGNAL, true);
            continue;
        }
        endpoint.sendData(protocolTime(), lengthOf(message));
        sendOutput(message);
    }
    if (closing && unsent.empty() && endpoint.isOpen()) {
        endpoint.close(protocolTime());
        sendOutput(nullptr);
    }
    if (endpoint.deadline() != protocol::Time::max())
        timer.setNoLaterThan(toSimTime(endpoint.deadline()));
}

void DccpConnection::sendOutput(const ChunkPtr& data)
{
    for (const dccp::Header& header : endpoint.takeOutput()) {
        if (header.type == dccp::Type::Sync)
            carrier.emit(SYNC_SIGNAL, true);
        if (header.hasData())
            HostDccp::send(carrier, addresses, header, data, &inHost, memoryOf(data));
        else
            HostDccp::send(carrier, addresses, header);
    }
}

void DccpConnection::update()
{
    const int64_t timeoutsBefore = endpoint.congestion().timeouts();
    endpoint.onDeadline(protocolTime());
    if (endpoint.congestion().timeouts() > timeoutsBefore) {
        EV_INFO << "Nothing was acknowledged in time, so the window falls to one packet.\n";
        carrier.emit(TIMEOUT_SIGNAL, true);
    }
    readMtu();
    transmit();
    tellListener();
    // What has arrived before an orderly end is still to be read.
    const bool isOrderly = endpoint.failure().empty() && !aborted;
    if (endpoint.state() != State::Closed || (isOrderly && !inbox.empty() && !closing))
        return;
    const std::string failure = aborted && endpoint.failure().empty() ? "aborted" : endpoint.failure();
    if (!failure.empty())
        EV_WARN << "The connection with " << addresses.peer << " has failed: " << failure << "\n";
    else if (opened)
        listener->onPeerClosed();
    listener->onClosed(failure);
    std::exchange(remove, nullptr)(*this);
}

void DccpConnection::tellListener()
{
    const bool hasPacketBytesChanged = std::exchange(toldPacketBytes, fittingBytes) != fittingBytes;
    // A Close can be the first that a server hears after its Response.
    const bool hasClosedInOrder = endpoint.state() == State::Closed && endpoint.failure().empty();
    if (!opened && (endpoint.isOpen() || endpoint.state() == State::Closing || hasClosedInOrder)) {
        opened = true;
        listener->onOpened();
    }
    else if (opened && hasPacketBytesChanged && !closing)
        listener->onPacketBytesChanged();
    while (receiving && !aborted && !inbox.empty())
        inbox.deliverNext(*listener);
    if (awaitsRoom && isWritable()) {
        awaitsRoom = false;
        listener->onWritable();
    }
}

} // namespace tunnelsim
