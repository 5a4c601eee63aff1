#include "tunnelsim/carrier/udp/UdpConnection.h"

#include <cinttypes>

namespace tunnelsim {

namespace {
const simsignal_t OVERFLOW_SIGNAL = cComponent::registerSignal("overflow");
} // namespace

UdpConnection::UdpConnection(cSimpleModule& carrier, UdpSocket& socket, UdpPeer peer, int64_t receiveBuffer,
                             std::function<void()> remove)
    : carrier(carrier), socket(socket), peer(std::move(peer)), inbox(receiveBuffer), remove(std::move(remove))
{
}

void UdpConnection::open(IListener& newListener)
{
    listener = &newListener;
    updateTimer.setAfter(0);
}

void UdpConnection::receive(const ChunkPtr& datagram)
{
    if (closing)
        return;
    if (!inbox.add(datagram)) {
        carrier.emit(OVERFLOW_SIGNAL, true);
        return;
    }
    update();
}

void UdpConnection::send(const ChunkPtr& data, const Delivery& /*delivery*/)
{
    if (lengthOf(data) > MAX_DATAGRAM_BYTES)
        throw cRuntimeError(&carrier, "A message of %" PRId64 " bytes does not fit a datagram, which holds %" PRId64,
                            lengthOf(data), MAX_DATAGRAM_BYTES);
    const cContextSwitcher context(&carrier);
    socket.sendTo(new Packet("datagram", data), peer.first, peer.second);
}

void UdpConnection::setReceiving(bool enabled)
{
    if (!std::exchange(receiving, enabled) && enabled)
        updateTimer.setAfter(0);
}

void UdpConnection::close()
{
    closing = true;
    updateTimer.setAfter(0);
}

void UdpConnection::abort()
{
    failure = "aborted";
    close();
}

void UdpConnection::update()
{
    if (!closing && !std::exchange(opened, true))
        listener->onOpened();
    while (receiving && !closing && !inbox.empty())
        inbox.deliverNext(*listener);
    if (closing) {
        listener->onClosed(failure);
        std::exchange(remove, nullptr)();
    }
}

} // namespace tunnelsim
