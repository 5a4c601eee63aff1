#include "tunnelsim/contract/StackedConnection.h"

#include "tunnelsim/contract/SecurityLayer.h"

namespace tunnelsim {

StackedConnection::StackedConnection(SecurityLayer& layer) : LayerConnection(layer), layer(layer) {}

void StackedConnection::setReceiving(bool enabled)
{
    LayerConnection::setReceiving(enabled);
    if (hasOpened()) // The handshake must go on.
        below->setReceiving(enabled);
}

SenderState StackedConnection::senderState() const
{
    SenderState state = below->senderState();
    state.limit = hasOpened() ? state.limit : SendLimit::Handshake;
    return state;
}

void StackedConnection::open()
{
    if (hasOpened() || hasFailed())
        return;
    if (above != nullptr || layer.offer(*this))
        reportOpened();
    else
        abort();
}

void StackedConnection::onWritable()
{
    if (isWritable())
        above->onWritable();
}

void StackedConnection::onPacketBytesChanged()
{
    if (hasOpened())
        above->onPacketBytesChanged();
}

void StackedConnection::onAllAcknowledged()
{
    if (hasOpened())
        above->onAllAcknowledged();
}

void StackedConnection::onPeerClosed()
{
    if (hasOpened())
        reportPeerClosed();
    else
        fail("the peer closed during the handshake");
}

void StackedConnection::onClosed(const std::string& carrierFailure)
{
    const std::string reason = hasFailed() ? failure() : carrierFailure;
    reportEnd(reason);
    layer.remove(*this, reason);
}

} // namespace tunnelsim
