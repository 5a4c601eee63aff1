#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/contract/SecurityLayer.h"
#include "tunnelsim/security/tls/TlsRecord_m.h"
#include "tunnelsim/security/tls/rules/RecordSize.h"
#include "tunnelsim/security/tls/shared/TlsParameters.h"
#include "tunnelsim/security/tls/shared/TlsWork.h"

#include <deque>

namespace tunnelsim {

class TlsPerStream : public SecurityLayer {
  public:
    Service service() const override
    {
        Service service;
        service.maxMessageBytes = service.maxWriteBytes = protocol::MAX_RECORD_PLAINTEXT;
        service.writeLimitCause = "the most that a TLS record holds";
        const Service below = serviceBelow();
        service.streams = below.streams;
        service.keepWithin(below, protocol::TLS_HEADER_BYTES + protocol::MAX_CIPHER_OVERHEAD);
        return service;
    }

  protected:
    std::unique_ptr<StackedConnection> makeConnection(protocol::Role role) override
    {
        return std::make_unique<Connection>(*this, role);
    }

    void initialize(int stage) override
    {
        SecurityLayer::initialize(stage);
        if (stage != INITSTAGE_TRANSPORT_LAYER)
            return;
        parameters = readTlsParameters(*this);
        resumes = par("resumeFirstStream");
        if (resumes && !parameters.settings.sessionTickets)
            refuse(par("resumeFirstStream"), "must be false while sessionTickets is false");
        const Service below = serviceBelow();
        if (!below.reliable || !below.ordered || below.maxMessageBytes == 0)
            throw cRuntimeError(
                "TlsPerStream needs reliable, ordered messages, as an SctpCarrier has. Use Tls over TCP");
        streams = below.streams;
        process = Work::ofProcess(*this);
        process.require(protocol::allOperations(parameters.settings), par("suite"));
    }

  private:
    class Connection : public StackedConnection {
      public:
        Connection(TlsPerStream& module, protocol::Role role)
            : StackedConnection(module), module(module), role(role), work(module.process, role)
        {
        }

        std::string phase() const override { return std::to_string(established) + " sessions"; }
        int64_t unsentBytes(int stream) const override { return below->unsentBytes(stream); }

        void send(const ChunkPtr& data, const Delivery& delivery) override
        {
            if (!isClosing())
                write(sessions.at(delivery.stream).protect(static_cast<int>(lengthOf(data))), data, delivery);
        }

        void onOpened() override
        {
            startedAt = simTime();
            const bool waitsForTicket = role == protocol::Role::Client && module.resumes;
            startSessions(waitsForTicket ? 1 : module.streams, module.parameters.ticketBytes);
        }

        void onReceived(const ChunkPtr& data, const Delivery& delivery) override
        {
            const auto *record = dynamic_cast<const TlsRecord *>(data.get());
            const auto stream = static_cast<size_t>(delivery.stream);
            if (record != nullptr && record->record.sessions != module.streams)
                throw cRuntimeError(&module, "TLS failed: this end's carrier has streams = %d, and the peer's %d",
                                    module.streams, record->record.sessions);
            if (record == nullptr || stream >= sessions.size())
                throw cRuntimeError(&module, "Received a message that is no TLS record of one of this end's streams");
            protocol::TlsEndpoint& session = sessions[stream];
            const auto phase = [&] { return std::pair(session.isEstablished(), session.peerHasClosed()); };
            const auto before = phase();
            work.onReceived(record->record);
            if (session.receive(record->record))
                unread.emplace_back(record->getPlaintext(), delivery);
            // TLS takes a record that was moved or removed for an attack, and gives up.
            if (!session.failure().empty() && !session.isEstablished())
                throw cRuntimeError(&module, "TLS failed: %s", session.failure().c_str());
            if (!session.failure().empty()) {
                abort();
                return;
            }
            writePending(stream);
            established += phase().first && !before.first ? 1 : 0;
            closedByPeer += phase().second && !before.second ? 1 : 0;
            if (const int ticket = session.receivedTicketBytes(); ticket > 0 || session.isResumed())
                continueWith(ticket > 0 ? ticket : module.parameters.ticketBytes);
            else if (session.isEstablished() && !session.currentTerms().sessionTickets)
                continueWith(0);
            tellAbove();
        }

        // Only the close-notify of every session says that all has arrived.
        void onPeerClosed() override {}

      private:
        void sendClose() override
        {
            for (size_t stream = 0; stream < sessions.size(); stream++) {
                sessions[stream].close();
                writePending(stream);
            }
            closeCarrierIfDone();
        }

        void continueWith(int ticketBytes)
        {
            startSessions(module.streams, ticketBytes);
            module.parameters.keepTicket(ticketBytes);
        }

        void startSessions(int count, int ticketBytes)
        {
            while (static_cast<int>(sessions.size()) < count) {
                sessions.emplace_back(role, module.parameters.settings, ticketBytes);
                writePending(sessions.size() - 1);
            }
        }

        // Data on one stream may come before the last handshake has ended on another.
        void tellAbove()
        {
            if (established == module.streams && !hasFailed() && !hasOpened()) {
                module.recordHandshake(startedAt);
                open();
            }
            for (; hasOpened() && !hasFailed() && !unread.empty(); unread.pop_front())
                above->onReceived(unread.front().first, unread.front().second);
            if (closedByPeer == module.streams && !hasFailed()) {
                reportPeerClosed();
                closeCarrierIfDone();
            }
        }

        // SCTP has no half-close.
        void closeCarrierIfDone()
        {
            if (isClosing() && closedByPeer == module.streams)
                below->close();
        }

        void writePending(size_t stream)
        {
            Delivery delivery;
            delivery.stream = static_cast<int>(stream);
            for (const protocol::TlsEndpoint::Write& flight : sessions[stream].takeWrites())
                for (const protocol::Record& record : flight)
                    write(record, nullptr, delivery);
        }

        void write(protocol::Record record, const ChunkPtr& plaintext, Delivery delivery)
        {
            record.sessions = module.streams;
            delivery.ordered = true;
            delivery.makeReliable();
            work.onSent(record);
            module.emit(registerSignal(plaintext ? "dataBytesSent" : "handshakeBytesSent"), record.wireBytes);
            below->send(TlsRecord::of(record, plaintext), delivery);
        }

        TlsPerStream& module;
        protocol::Role role;
        TlsWork work;
        std::deque<protocol::TlsEndpoint> sessions;
        std::deque<std::pair<ChunkPtr, Delivery>> unread;
        simtime_t startedAt;
        int established = 0;
        int closedByPeer = 0;
    };

    void recordHandshake(simtime_t startedAt)
    {
        announce(*this, "TLS is up on " + std::to_string(streams) + " streams");
        process.then([this, startedAt] { emit(registerSignal("handshakeTime"), simTime() - startedAt); });
    }

    TlsParameters parameters;
    bool resumes = true;
    int streams = 1;
    Work process;
};

Define_Module(TlsPerStream);

} // namespace tunnelsim
