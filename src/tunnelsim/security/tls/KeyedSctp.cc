#include "tunnelsim/security/tls/KeyedSctp.h"

#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/security/tls/TlsRecord_m.h"

#include <charconv>
#include <deque>

namespace tunnelsim {

class KeyedSctp::Connection : public StackedConnection {
  public:
    Connection(KeyedSctp& module, protocol::Role role)
        : StackedConnection(module), module(module), work(module.handshakeWork(), role),
          endpoint(role, module.parameters.settings, module.parameters.ticketBytes),
          deliveryTimer(module, "deliver", [this] { deliver(); })
    {
    }

    std::string phase() const override { return hasOpened() ? module.protection.description : endpoint.phase(); }
    int64_t unsentBytes(int stream) const override { return below->unsentBytes(stream); }
    void setFlows(int flows) override { below->setFlows(flows); }

    bool hasRoomFor(const Delivery& delivery) const override
    {
        return hasOpened() && !isClosing() && below->hasRoomFor(delivery);
    }

    int64_t packetBytes() const override
    {
        return hasOpened() ? std::max<int64_t>(below->packetBytes() - module.mostAddedBytes(), 1) : 0;
    }

    void send(const ChunkPtr& data, const Delivery& delivery) override
    {
        if (isClosing())
            return;
        const Message message = module.wrap({data, delivery});
        module.emit(registerSignal("dataBytesSent"), lengthOf(message.data));
        below->send(message.data, message.delivery);
    }

    void setReceiving(bool enabled) override
    {
        if (enabled && !unread.empty())
            deliveryTimer.setNoLaterThan(simTime());
        StackedConnection::setReceiving(enabled);
    }

    void onOpened() override
    {
        if (!module.protection.awaitsKey) {
            open();
            return;
        }
        startedAt = simTime();
        // The peer sends under key 1 only after it has this end's Finished, or with its own.
        below->setAuthenticationKeys({0, 0, 1});
        writePending();
    }

    void onReceived(const ChunkPtr& data, const Delivery& delivery) override
    {
        if (hasFailed())
            return;
        // Data on another stream can overtake the Finished.
        if (const auto *record = dynamic_cast<const TlsRecord *>(data.get()))
            onRecord(record->record);
        else
            unread.push_back({data, delivery});
        deliver();
    }

    // SCTP's shutdown is authenticated, so it needs no close-notify.
    void onPeerClosed() override
    {
        peerHasClosed = true;
        if (hasOpened())
            deliver();
        else
            StackedConnection::onPeerClosed();
    }

  private:
    void onRecord(const protocol::Record& record)
    {
        work.onReceived(record);
        endpoint.receive(record);
        // AUTH lets no changed record through, so an alert means ends that cannot agree: a mistake, not a result.
        if (!endpoint.failure().empty())
            throw cRuntimeError(&module, "TLS failed: %s", endpoint.failure().c_str());
        module.parameters.keepTicket(endpoint.receivedTicketBytes());
        writePending();
        if (!endpoint.isEstablished() || hasOpened())
            return;
        below->setAuthenticationKeys({1, 1, 1});
        announce(module, module.protection.description + " is up");
        module.handshakeWork().then(
            [&layer = module, since = startedAt] { layer.emit(registerSignal("handshakeTime"), simTime() - since); });
        module.emit(registerSignal("handshakeResumed"), endpoint.isResumed());
        open();
    }

    void writePending()
    {
        for (const protocol::TlsEndpoint::Write& flight : endpoint.takeWrites())
            for (const protocol::Record& record : flight) {
                work.onSent(record);
                module.emit(registerSignal("handshakeBytesSent"), record.wireBytes);
                below->send(TlsRecord::of(record, nullptr), {});
            }
    }

    void deliver()
    {
        while (hasOpened() && isReceiving() && !hasFailed() && !unread.empty()) {
            const Message message = module.unwrap(std::move(unread.front()));
            unread.pop_front();
            above->onReceived(message.data, message.delivery);
        }
        if (hasOpened() && peerHasClosed && unread.empty() && !hasFailed())
            reportPeerClosed();
    }

    void deliverRest() override { deliver(); }

    KeyedSctp& module;
    TlsWork work;
    protocol::TlsEndpoint endpoint;
    std::deque<Message> unread;
    Timer deliveryTimer;
    simtime_t startedAt;
    bool peerHasClosed = false;
};

void KeyedSctp::initialize(int stage)
{
    SecurityLayer::initialize(stage);
    if (stage == INITSTAGE_LOCAL) {
        parameters = readTlsParameters(*this);
        cipher = &parseParameter(par("cipher"), protocol::findPacketCipher);
        if (cipher == &protocol::findPacketCipher("none"))
            refuse(par("cipher"), "must be a cipher. Name the streams that need none in clearStreams");
        readClearStreams();
        protection = readProtection();
        if (protection.awaitsKey)
            handshakeWork().require(protocol::allOperations(parameters.settings), par("suite"));
    }
    else if (stage == INITSTAGE_TRANSPORT_LAYER) {
        const Service below = serviceBelow();
        if (!below.isSctp || below.authenticates != protection.isOn())
            throw cRuntimeError("%s needs an SctpCarrier below it", getComponentType()->getName());
        if (!clearStreams.empty() && *clearStreams.rbegin() >= below.streams)
            refuse(par("clearStreams"), "must be below the carrier's streams = " + std::to_string(below.streams));
    }
}

void KeyedSctp::readClearStreams()
{
    for (const std::string& word : cStringTokenizer(par("clearStreams")).asVector()) {
        int stream = -1;
        const char *end = word.data() + word.size();
        if (std::from_chars(word.data(), end, stream).ptr != end || stream < 0)
            refuse(par("clearStreams"), "must be numbers of streams, separated by spaces");
        clearStreams.insert(stream);
    }
}

Service KeyedSctp::service() const
{
    const Service below = serviceBelow();
    Service service;
    service.streams = below.streams;
    service.weighted = below.weighted;
    service.followsPathMtu = below.followsPathMtu;
    service.keepWithin(below, mostAddedBytes());
    return service;
}

std::unique_ptr<StackedConnection> KeyedSctp::makeConnection(protocol::Role role)
{
    return std::make_unique<Connection>(*this, role);
}

} // namespace tunnelsim
