#include "tunnelsim/carrier/tcp/TcpCarrierConnection.h"

#include "tunnelsim/carrier/WindowReport.h"

namespace tunnelsim {

namespace {
const simsignal_t RETRANSMISSION_SIGNAL = cComponent::registerSignal("retransmission");
const simsignal_t TIMEOUT_SIGNAL = cComponent::registerSignal("timeout");
const simsignal_t MARK_ANSWERED_SIGNAL = cComponent::registerSignal("markAnswered");
} // namespace

TcpCarrierConnection::TcpCarrierConnection(cSimpleModule& carrier, IHostTcp& tcp, std::unique_ptr<TcpSocket> socket)
    : carrier(carrier), tcp(tcp), tcpSocket(std::move(socket)), updateTimer(new cMessage("update"))
{
    updateTimer->setContextPointer(this);
}

TcpCarrierConnection::~TcpCarrierConnection()
{
    if (connection != nullptr)
        connection->attach(nullptr);
    carrier.cancelAndDelete(updateTimer);
}

bool TcpCarrierConnection::isWritable() const
{
    const bool hasRoom = connection != nullptr && !closing && connection->sendBuffer().isWritable();
    // Sending takes buffer memory too, so the room can go at any time.
    awaitsRoom = awaitsRoom || (opened && !hasRoom);
    return hasRoom;
}

void TcpCarrierConnection::send(const ChunkPtr& data, const Delivery& /*delivery*/)
{
    if (!opened || (closing && failure.empty()))
        throw cRuntimeError(&carrier, "send() on a connection that is not open");
    allAcknowledged = false;
    // Without a connection, the news of its failure is on its way.
    if (connection != nullptr) {
        connection->write(data);
        awaitsRoom = awaitsRoom || !isWritable();
    }
}

bool TcpCarrierConnection::isAllAcknowledged() const
{
    return allAcknowledged;
}

SenderState TcpCarrierConnection::senderState() const
{
    return connection != nullptr ? connection->senderState()
                                 : SenderState{opened ? SendLimit::None : SendLimit::Handshake};
}

void TcpCarrierConnection::setNoDelay()
{
    if (connection != nullptr)
        connection->setOptions({false, carrier.par("pollBeforeWrite")});
}

void TcpCarrierConnection::setReceiving(bool enabled)
{
    if (!std::exchange(receiving, enabled) && enabled)
        updateSoon();
}

void TcpCarrierConnection::close()
{
    if (!opened)
        abort();
    else if (!std::exchange(closing, true)) {
        const cContextSwitcher context(&carrier);
        tcpSocket->close();
    }
}

void TcpCarrierConnection::abort()
{
    if (!failure.empty())
        return;
    const cContextSwitcher context(&carrier);
    // The socket ignores an abort after a close, since it was never told that it is connected.
    TcpAvailableInfo same;
    same.setNewSocketId(tcpSocket->getSocketId());
    TcpSocket connected(&same);
    connected.setOutputGate(carrier.gate("socketOut"));
    connected.abort();
    fail("aborted");
    updateSoon();
}

void TcpCarrierConnection::onIndication(int kind)
{
    if (ended)
        return;
    if (kind == TCP_I_ESTABLISHED)
        open();
    else if (kind == TCP_I_CLOSED) {
        onTcpDetached();
        ended = true;
    }
    else if (kind == TCP_I_TIMED_OUT)
        fail("TCP timed out");
    else if (kind == TCP_I_CONNECTION_RESET || kind == TCP_I_CONNECTION_REFUSED)
        fail(opened ? "TCP connection reset" : "TCP connection refused");
}

void TcpCarrierConnection::onLost(const std::string& reason)
{
    fail(failure.empty() ? reason : failure);
    updateSoon();
}

void TcpCarrierConnection::open()
{
    connection = tcp.findStream(tcpSocket->getSocketId());
    if (connection == nullptr)
        return;
    connection->attach(this);
    connection->setOptions({carrier.par("nagle"), carrier.par("pollBeforeWrite")});
    if (carrier.par("keepAlive"))
        connection->startKeepAlive();
    opened = true;
    listener->onOpened();
}

void TcpCarrierConnection::fail(const std::string& reason)
{
    onTcpDetached();
    unread.clear();
    failure = reason;
    closing = ended = true;
}

bool TcpCarrierConnection::update()
{
    onTcpProgress();
    if (!ended || (failure.empty() && !peerCloseReported))
        return true;
    listener->onClosed(failure);
    return false;
}

void TcpCarrierConnection::onTcpProgress()
{
    emitWindow(carrier, *this);
    deliver();
    if (isWritable() && awaitsRoom) {
        awaitsRoom = false;
        listener->onWritable();
    }
    if (connection != nullptr ? connection->sendBuffer().allAcknowledged() : ended && failure.empty())
        if (!std::exchange(allAcknowledged, true))
            listener->onAllAcknowledged();
}

void TcpCarrierConnection::deliver()
{
    bool readSome = false;
    while (const ChunkPtr data = receiving ? read() : nullptr) {
        readSome = true;
        listener->onReceived(data, {});
    }
    if (readSome && connection != nullptr)
        connection->finishReading();
    const bool atEnd =
        connection != nullptr ? connection->isAtEndOfStream() : ended && failure.empty() && unread.empty();
    if (atEnd && !std::exchange(peerCloseReported, true))
        listener->onPeerClosed();
}

ChunkPtr TcpCarrierConnection::read()
{
    if (connection != nullptr)
        return connection->read();
    if (unread.empty())
        return nullptr;
    ChunkPtr data = unread.front();
    unread.pop_front();
    return data;
}

void TcpCarrierConnection::onTcpRetransmission()
{
    carrier.emit(RETRANSMISSION_SIGNAL, true);
}

void TcpCarrierConnection::onTcpTimeout()
{
    carrier.emit(TIMEOUT_SIGNAL, true);
    emitWindow(carrier, *this);
}

void TcpCarrierConnection::onTcpMarkAnswered()
{
    carrier.emit(MARK_ANSWERED_SIGNAL, true);
}

void TcpCarrierConnection::onTcpDetached()
{
    if (connection == nullptr)
        return;
    while (const ChunkPtr data = connection->read())
        unread.push_back(data);
    std::exchange(connection, nullptr)->attach(nullptr);
}

void TcpCarrierConnection::updateSoon()
{
    const cContextSwitcher context(&carrier);
    if (!updateTimer->isScheduled())
        carrier.scheduleAt(simTime(), updateTimer);
}

} // namespace tunnelsim
