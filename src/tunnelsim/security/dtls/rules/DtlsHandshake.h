#pragma once

#include "tunnelsim/security/dtls/rules/DtlsSettings.h"
#include "tunnelsim/security/dtls/rules/Flight.h"
#include "tunnelsim/security/dtls/rules/RetransmitTimer.h"

namespace tunnelsim::protocol::dtls {

/// One side of one handshake: its walk through the flights, and what the two sides agree on. Each version adds its own
/// epochs, and its way of repairing a loss.
class Handshake {
  public:
    virtual ~Handshake() = default;

    /// A client's first flight is due at once.
    void start(Time now);
    virtual void receive(Time now, const Record& record) = 0;
    /// A record has come for which isAhead() is true.
    virtual void onUnreadable() {}
    virtual void onTime(Time now) = 0;
    /// Sends the flight again, unless it has been answered.
    virtual void repeat() = 0;
    /// A server asks for a ClientHello, which only version 1.2 can.
    virtual void requestHello(Time /*now*/) {}
    /// Both ends take new keys without a handshake, which only version 1.3 can.
    virtual void updateKeys(Time /*now*/) {}

    /// What is to be sent of the flight now.
    virtual std::vector<Datagram> takeDatagrams(Time now, int datagramBytes) = 0;
    virtual std::optional<Record> takeAck(int /*datagramBytes*/) { return std::nullopt; }
    virtual Time deadline() const { return timer.deadline(); }

    virtual bool owns(const Record& record) const = 0;
    /// Whether the record cannot be read until the handshake has come further.
    virtual bool isAhead(const Record& record) const = 0;
    bool isComplete() const { return complete; }
    /// While it is not complete.
    Content awaited() const { return flights[flightIndex].messages[messageIndex]; }
    /// Whether this side has computed the new keys.
    bool hasKeys() const { return keysAreKnown; }
    /// Of the current flight. Further parts of a long one do not count.
    int transmissions() const { return timesSent; }
    bool hasTimedOut() const { return timedOut; }
    /// Why the two sides cannot agree; empty if they can.
    const std::string& disagreement() const { return mismatch; }

    const HandshakeTerms& terms() const { return own.terms; }
    /// The peer's hello. Its extensions are those that both sides have.
    const HandshakeFields& peer() const { return peerHello; }
    int issuedTicketBytes() const { return ticket; }
    const Time startedAt;

  protected:
    /// `own` has this side's random, extensions and ticket.
    Handshake(Role role, const Settings& settings, const HandshakeFields& own, RecordLayer& records, Time now);

    virtual void sendFlight(Time now, const std::vector<Content>& contents) = 0;
    /// A whole message of the peer's, whose terms have been taken over. Returns false if it must come again.
    virtual bool onMessage(Time now, Content content, const HandshakeFields& fields) = 0;
    virtual void onComplete(Time now) = 0;

    /// Goes as far as the messages in `received` allow.
    void advance(Time now);
    /// Gives it this side's next number.
    Message makeMessage(Content content, int epoch, const std::shared_ptr<const HandshakeFields>& fields);
    void addEpoch(int epoch);
    void usePeerConnectionId();

    Role role;
    RecordLayer& records;
    HandshakeFields own;
    HandshakeFields peerHello;
    int ticket = 0;

    std::vector<protocol::Flight> flights;
    size_t flightIndex = 0;
    size_t messageIndex = 0;
    Reassembly received;
    /// The last message of the peer's flight that this side's answers.
    std::optional<Content> answered;

    int messagesSent = 0;
    bool flightIsDue = false;
    int timesSent = 0;
    RetransmitTimer timer;

    bool keysAreKnown = false;
    bool timedOut = false;

  private:
    bool takeTerms(Content content, const HandshakeFields& fields);
    void onHello(const HandshakeFields& hello);
    void planFlights();

    bool complete = false;
    std::string mismatch;
};

} // namespace tunnelsim::protocol::dtls
