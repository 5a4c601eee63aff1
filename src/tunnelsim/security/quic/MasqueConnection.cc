#include "tunnelsim/security/quic/MasqueConnection.h"

#include "tunnelsim/common/Clock.h"
#include "tunnelsim/security/quic/Quic.h"

namespace tunnelsim {

namespace {
/// The request's stream and the context (RFC 9297, section 2.1; RFC 9484, section 6).
constexpr int PREFIX_BYTES = 2;
constexpr int64_t UNREAD_BYTES = 208 << 10;
} // namespace

MasqueConnection::MasqueConnection(Quic& module, protocol::Role role, protocol::Address peer, uint64_t identifier)
    : QuicConnection(module, role, peer, identifier), inbox(UNREAD_BYTES)
{
    write(SETTINGS); // They leave as soon as there are keys, and so a server's with its handshake.
}

void MasqueConnection::write(Step step)
{
    quic::Message message;
    message.data = step;
    message.stream = step == SETTINGS ? 0 : 1;
    endpoint.streams().write(step, std::move(message));
}

int64_t MasqueConnection::packetBytes() const
{
    return endpoint.datagramBytes() - PREFIX_BYTES;
}

void MasqueConnection::send(const ChunkPtr& data, const Delivery& /*delivery*/)
{
    const auto bytes = static_cast<int>(lengthOf(data));
    if (const int64_t most = packetBytes() + endpoint.possibleGrowth(); bytes > most)
        throw cRuntimeError(
            &module,
            "A packet of %d bytes never fits a QUIC datagram, which holds at most %d. Set followsPathMtu, "
            "or lower the tunnel's mtu",
            bytes, static_cast<int>(most));
    if (isClosing())
        return;
    endpoint.sendDatagram(PREFIX_BYTES + bytes, data);
    transmit();
    // A pacing timer that is overdue can make room within this call, in which no callback may run.
    if (writerWaits && isWritable())
        updateSoon();
    writerWaits = writerWaits || !isWritable();
}

void MasqueConnection::sendClose()
{
    endpoint.close(false);
    transmit();
}

void MasqueConnection::onStep(Step step)
{
    if (step == ROUTES || (step == SETTINGS && role == protocol::Role::Server))
        return;
    if (step != SETTINGS)
        open();
    if (hasFailed())
        return;
    if (step != RESPONSE)
        write(step == SETTINGS ? REQUEST : RESPONSE);
    if (step != SETTINGS)
        write(ROUTES);
    transmit();
}

void MasqueConnection::tellAbove()
{
    while (const quic::MessagePtr message = endpoint.streams().takeMessage())
        onStep(std::any_cast<Step>(message->data));
    for (const std::any& datagram : endpoint.takeDatagrams())
        if (hasOpened() && !inbox.add(std::any_cast<ChunkPtr>(datagram)))
            module.emit(cComponent::registerSignal("overflow"), true);
    while (isReceiving() && !hasFailed() && !inbox.empty())
        inbox.deliverNext(*above);
    if (hasOpened() && !isClosing() && endpoint.hasEnded() && endpoint.failure().empty())
        reportPeerClosed();
    if (isWritable() && std::exchange(writerWaits, false))
        above->onWritable();
}

} // namespace tunnelsim
