#pragma once

#include "tunnelsim/security/tls/rules/Handshake.h"

#include <memory>
#include <utility>

namespace tunnelsim::protocol {

struct Record {
    Content content = Content::ApplicationData;
    int plaintextBytes = 0;
    /// Header included.
    int wireBytes = 0;
    /// Stands in for the MAC: a record that was lost, repeated or moved does not have the number that is expected.
    int64_t sequenceNumber = 0;
    /// False for all but the last record of a handshake message above 2^14 bytes.
    bool endsMessage = true;
    /// Stands in for the fields of a handshake message. Other records have the session's.
    std::shared_ptr<const HandshakeTerms> terms;
    bool isProtected = false;
    /// Of a sender with one for each stream. No record has it: it only reveals a mistake in the settings.
    int sessions = 0;
    Role sender = Role::Client;
    /// Of its plaintext in a handshake message.
    int offset = 0;
};

/// One end of a TLS 1.2, TLS 1.3 or vtTLS connection. Records go in; records to write come out. TLS has no timers.
/// In the lean dialect it protects no record, because its carrier does.
class TlsEndpoint {
  public:
    /// Records that go to the carrier in one write.
    using Write = std::vector<Record>;

    /// A client that holds a ticket of `ticketBytes` tries to resume.
    TlsEndpoint(Role role, const TlsSettings& settings, int ticketBytes = 0);

    /// Returns whether the record holds data for the application.
    bool receive(const Record& record);
    /// The record for up to 2^14 bytes of application data.
    Record protect(int plaintextBytes);
    /// The most application data whose record has at most so many bytes, but at least 1.
    int plaintextThatFits(int recordBytes) const;
    /// Sends close-notify. The peer may go on sending.
    void close();
    /// Handshake flights and alerts, which must be written before the next protect().
    std::vector<Write> takeWrites() { return std::exchange(writes, {}); }

    bool isEstablished() const { return established; }
    /// For display: the message that it waits for, and then the suites.
    std::string phase() const;
    const HandshakeTerms& currentTerms() const { return terms; }
    bool isResumed() const { return terms.resumed; }
    bool peerHasClosed() const { return peerClosed; }
    /// Why the connection ended with a fatal alert; empty if it did not.
    const std::string& failure() const { return failureReason; }
    /// The ticket that the server issued; 0 if none.
    int receivedTicketBytes() const { return issuedTicketBytes; }

  private:
    void receiveHandshake(const Record& record);
    void sendOwnFlights();
    void append(Write& write, Content message, const HandshakeTerms& messageTerms);
    int wireBytes(int plaintextBytes) const;
    Record makeRecord(Content content, int plaintextBytes);
    void countFinished(Content message);
    void fail(const std::string& reason);

    Role role;
    HandshakeTerms terms;
    /// The same, once the handshake is done.
    std::shared_ptr<const HandshakeTerms> agreed;
    /// The suites that protect what is sent, innermost first.
    std::vector<const CipherSuite *> protection;
    std::vector<Flight> flights;
    size_t flightIndex = 0;
    size_t messageIndex = 0;
    int finishedMessages = 0;

    int64_t recordsSent = 0;
    int64_t recordsReceived = 0;
    std::vector<Write> writes;

    bool established = false;
    bool closed = false;
    bool peerClosed = false;
    int issuedTicketBytes = 0;
    std::string failureReason;
};

} // namespace tunnelsim::protocol
