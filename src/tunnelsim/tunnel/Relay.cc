#include "tunnelsim/tunnel/Relay.h"

namespace tunnelsim {

Relay::Relay(cSimpleModule& module, Forward forward, std::function<void(const Relay&)> onDone)
    : forward(std::move(forward)), onDone(std::move(onDone)), idleTimer(module, "idle", [this] { onIdleTimer(); })
{
}

void Relay::closeWhenIdleFor(simtime_t timeout)
{
    idleTimeout = timeout;
    lastDataAt = simTime();
    idleTimer.setAfter(timeout);
}

void Relay::onIdleTimer()
{
    if (const simtime_t left = lastDataAt + idleTimeout - simTime(); left > 0 || !channel.opened) {
        idleTimer.setAfter(left > 0 ? left : idleTimeout);
        return;
    }
    EV_INFO << "A forwarded connection is closed, because it has been idle for " << idleTimeout << " s.\n";
    socket.close();
    channel.close();
}

void Relay::End::attach(IConnection& newConnection)
{
    connection = &newConnection;
    connection->setReceiving(false);
}

void Relay::End::onOpened()
{
    opened = true;
    if (relay.unanswered != nullptr && other.connection != nullptr)
        std::exchange(relay.unanswered, nullptr)->confirm();
    if (closing)
        connection->close();
    onWritable();
}

void Relay::End::onReceived(const ChunkPtr& data, const Delivery& delivery)
{
    if (other.connection == nullptr || other.closing)
        return;
    relay.lastDataAt = simTime();
    other.connection->send(data, delivery);
    if (!other.connection->isWritable())
        connection->setReceiving(false);
}

void Relay::End::onWritable()
{
    if (other.connection != nullptr)
        other.connection->setReceiving(true);
}

void Relay::End::onPeerClosed()
{
    other.close();
}

void Relay::End::close()
{
    if (!std::exchange(closing, true) && opened && connection != nullptr)
        connection->close();
}

void Relay::End::onClosed(const std::string& failure)
{
    connection = nullptr;
    if (other.connection == nullptr) {
        std::exchange(relay.onDone, nullptr)(relay);
        return;
    }
    if (!failure.empty()) {
        other.closing = true;
        other.connection->abort();
        return;
    }
    // Only TCP has a half-close, so there may be more to read and nowhere to put it.
    other.close();
    other.connection->setReceiving(true);
}

} // namespace tunnelsim
