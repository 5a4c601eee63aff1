#include "tunnelsim/security/tls/TlsConnection.h"

#include "tunnelsim/security/tls/Tls.h"
#include "tunnelsim/security/tls/rules/RecordSize.h"

namespace tunnelsim {

TlsConnection::TlsConnection(Tls& module, protocol::Role role, protocol::TlsEndpoint endpoint)
    : StackedConnection(module), module(module), endpoint(std::move(endpoint)), work(module.work(), role),
      reader(module, "TLS")
{
}

void TlsConnection::send(const ChunkPtr& data, const Delivery& /*delivery*/)
{
    if (hasFailed())
        return; // the listener learns of it from onClosed()
    const int64_t length = lengthOf(data);
    for (int64_t offset = 0; offset < length; offset += protocol::MAX_RECORD_PLAINTEXT) {
        const int bytes = static_cast<int>(std::min<int64_t>(length - offset, protocol::MAX_RECORD_PLAINTEXT));
        below->send(toChunk(endpoint.protect(bytes), slice(data, offset, bytes)), {});
    }
}

int64_t TlsConnection::packetBytes() const
{
    const auto recordBytes = static_cast<int>(below->packetBytes());
    return recordBytes > 0 ? endpoint.plaintextThatFits(recordBytes) : 0;
}

void TlsConnection::sendClose()
{
    endpoint.close();
    writePending();
    below->close();
}

void TlsConnection::onOpened()
{
    handshakeStart = simTime();
    writePending();
}

void TlsConnection::onReceived(const ChunkPtr& data, const Delivery& /*delivery*/)
{
    reader.read(data, [&](const TlsRecord& record) {
        if (!hasFailed())
            onRecord(record);
    });
    // On a blocking socket, as socat has it, OpenSSL's read returns only with a whole record.
    if (hasOpened() && !hasFailed() && isBlocked != reader.isMidRecord()) {
        isBlocked = reader.isMidRecord();
        above->onReaderBlocked(isBlocked);
    }
}

void TlsConnection::onRecord(const TlsRecord& record)
{
    work.onReceived(record.record);
    if (endpoint.receive(record.record)) {
        above->onReceived(record.getPlaintext(), {});
        return;
    }
    writePending();
    module.keepTicket(endpoint.receivedTicketBytes());
    // Nothing in the network alters a record, so an alert means ends that cannot agree: a mistake, not a result.
    if (!endpoint.failure().empty())
        throw cRuntimeError(&module, "TLS failed: %s", endpoint.failure().c_str());
    if (endpoint.isEstablished() && !hasOpened()) {
        module.recordHandshake(handshakeStart, endpoint.currentTerms());
        open();
    }
    else if (endpoint.peerHasClosed())
        reportPeerClosed();
}

void TlsConnection::onPeerClosed()
{
    if (!hasFailed() && !endpoint.peerHasClosed())
        fail("TLS: the peer closed without close-notify");
}

void TlsConnection::writePending()
{
    for (const protocol::TlsEndpoint::Write& write : endpoint.takeWrites()) {
        // One write for the whole flight, or Nagle's rule would hold back all but its first record.
        const auto flight = makeShared<SequenceChunk>();
        for (const protocol::Record& record : write)
            flight->insertAtBack(toChunk(record, nullptr));
        flight->markImmutable();
        below->send(flight->simplify(), {});
    }
}

ChunkPtr TlsConnection::toChunk(const protocol::Record& record, const ChunkPtr& plaintext)
{
    module.recordSent(record);
    work.onSent(record);
    return TlsRecord::of(record, plaintext);
}

} // namespace tunnelsim
