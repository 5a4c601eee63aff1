#include "tunnelsim/carrier/DatagramConnection.h"

#include "tunnelsim/common/IpParameters.h"

#include <cinttypes>

namespace tunnelsim {

namespace {
const simsignal_t OVERFLOW_SIGNAL = cComponent::registerSignal("overflow");
} // namespace

Service DatagramConnection::service(int headerBytes)
{
    Service service;
    service.reliable = service.ordered = false;
    service.maxMessageBytes = service.maxWriteBytes = MAX_MTU - headerBytes;
    service.writeLimitCause = "the most that a datagram holds";
    service.followsPathMtu = true;
    return service;
}

DatagramConnection::DatagramConnection(cSimpleModule& carrier, Socket socket)
    : carrier(carrier), socket(std::move(socket)), inbox(this->socket.receiveBuffer)
{
}

void DatagramConnection::open(IListener& newListener)
{
    listener = &newListener;
    updateTimer.setAfter(0);
}

void DatagramConnection::receive(const Packet& datagram)
{
    if (closing)
        return;
    if (!inbox.add(datagram.peekData(), arrivedEcn(datagram))) {
        carrier.emit(OVERFLOW_SIGNAL, true);
        return;
    }
    update();
}

void DatagramConnection::onRoom()
{
    if (isWritable())
        listener->onWritable();
}

void DatagramConnection::send(const ChunkPtr& data, const Delivery& delivery)
{
    if (lengthOf(data) > MAX_MTU - socket.headerBytes)
        throw cRuntimeError(&carrier, "A message of %" PRId64 " bytes does not fit a datagram, which holds %d",
                            lengthOf(data), MAX_MTU - socket.headerBytes);
    const cContextSwitcher context(&carrier);
    socket.send(data, delivery);
}

void DatagramConnection::setReceiving(bool enabled)
{
    if (!std::exchange(receiving, enabled) && enabled)
        updateTimer.setAfter(0);
}

void DatagramConnection::close()
{
    closing = true;
    updateTimer.setAfter(0);
}

void DatagramConnection::fail(const std::string& reason)
{
    failure = reason;
    close();
}

std::optional<int> DatagramConnection::currentMtu() const
{
    if (socket.knowsPathMtu)
        return routes.pathMtuTo(socket.peer);
    const std::optional<LocalRoute> route = routes.to(socket.peer);
    return route ? std::optional(route->mtu) : std::nullopt;
}

void DatagramConnection::update()
{
    // The route may lead into a tunnel, whose MTU changes when it comes up.
    const int mtuBefore = std::exchange(mtu, currentMtu().value_or(mtu));
    if (!closing && !std::exchange(opened, true))
        listener->onOpened();
    else if (!closing && mtu != mtuBefore)
        listener->onPacketBytesChanged();
    while (receiving && !closing && !inbox.empty())
        inbox.deliverNext(*listener);
    if (closing) {
        listener->onClosed(failure);
        std::exchange(socket.remove, nullptr)();
    }
}

} // namespace tunnelsim
