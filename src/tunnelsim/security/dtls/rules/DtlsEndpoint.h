#pragma once

#include "tunnelsim/security/dtls/rules/AddressVerifier.h"
#include "tunnelsim/security/dtls/rules/DtlsHandshake.h"
#include "tunnelsim/security/dtls/rules/HeartbeatSender.h"
#include "tunnelsim/security/dtls/rules/PathCheck.h"

namespace tunnelsim::protocol::dtls {

/// What has happened, for the layer above and for statistics.
struct Event {
    enum class Kind {
        HandshakeDone, ///< with its duration; `value` is 1 if it was resumed
        KeysUpdated,   ///< those that this end sends with
        FlightRepeated,
        PathMtuFound,    ///< `value`, after `probes` and `duration`
        AddressVerified, ///< with the request's round trip
        PeerDead,        ///< with the time since it was last heard
        Replayed,
        BadMac,
        WrongEpoch,
        OverlongHeartbeat,
        UnwantedHeartbeat,
        AfterClose,
    };

    Kind kind;
    Duration duration{};
    int value = 0;
    int probes = 0;
};

/// The least MTU that holds every record that cannot be cut: a heartbeat, and a ClientHello as far as its cookie.
int leastMtu(const Settings& settings);

/// One end of a DTLS session. After each call the owner takes what has come of it, and calls onTime() at
/// deadline().
class Endpoint {
  public:
    /// What differs from one session to the next.
    struct Start {
        Address peer;
        int localMtu = 1500;
        /// Random. The identifier must be unique at this end.
        uint64_t secret = 0;
        uint32_t connectionId = 0;
        /// A client that holds a ticket tries to resume.
        int ticketBytes = 0;
    };

    /// By their epochs. An end takes up new keys, and drops old ones, when it has the peer's Finished. So the first
    /// Finished of a handshake travels under the old key of SCTP's AUTH, and the second under the new (Seggelmann,
    /// sections 6.2.4 and 6.2.6).
    struct Keys {
        int oldest;
        int current;
        int newest;
    };

    /// A client sends its ClientHello.
    Endpoint(Role role, const Settings& settings, const Start& start, Time now);
    Endpoint(const Endpoint&) = delete;
    Endpoint& operator=(const Endpoint&) = delete;

    void receive(Time now, const Record& record, Address source);
    void onTime(Time now);
    /// ICMP is not authenticated, so it only ever makes this end look for itself (Seggelmann, section 7.4.4).
    void onUnreachable(Time now);
    void onTooBig(Time now, int reported);
    /// This host now reaches the peer from another address or with another MTU.
    void onRouteChanged(Time now, int localMtu);

    /// Up to 2^14 bytes, while it is open.
    void send(Time now, int bytes, std::any payload);
    /// In version 1.3 it updates the keys instead. It does nothing during a handshake.
    void renegotiate(Time now);
    /// Sends close-notify, or a fatal alert. Neither is ever repeated.
    void close();
    void abort();

    std::vector<Datagram> takeDatagrams() { return std::exchange(datagrams, {}); }
    std::vector<std::any> takeData() { return std::exchange(data, {}); }
    std::vector<Event> takeEvents() { return std::exchange(events, {}); }
    Time deadline() const;

    bool isEstablished() const { return established; }
    bool isInHandshake() const { return !handshake->isComplete(); }
    /// For display: the message that it waits for, or else the suite, and the epoch.
    std::string phase() const
    {
        const std::string what = isInHandshake() ? std::string("awaits ") + nameOf(handshake->awaited())
                                                 : std::string(handshake->terms().suite->openSslName);
        return what + "\nepoch " + std::to_string(epoch());
    }
    bool isResumed() const { return handshake->terms().resumed; }
    Keys keys() const;
    bool isMobile() const { return established && records.peerConnectionId; }
    bool peerHasClosed() const { return peerClosed; }
    /// Why the session has ended; empty if it has not.
    const std::string& failure() const { return failureReason; }
    bool hasTimedOut() const { return handshake->hasTimedOut() || heartbeats.peerIsDead(); }
    /// Whether it failed because the two ends' settings cannot work together.
    bool cannotAgree() const { return !handshake->disagreement().empty(); }
    Address peer() const { return peerAddress; }
    int epoch() const { return records.writeEpoch; }
    int pathMtu() const { return mtu; }
    /// The most data whose record fits the path's MTU.
    int packetBytes() const { return plaintextThatFits(mtu - settings.headerBytes()); }
    int plaintextThatFits(int recordBytes) const { return records.plaintextThatFits(recordBytes, records.writeEpoch); }
    int ticketBytes() const { return handshake->issuedTicketBytes() > 0 ? handshake->issuedTicketBytes() : ticket; }

  private:
    struct Arrival {
        Record record;
        Address source;
    };

    void beginHandshake(Time now);
    void process(Time now, const Record& record, Address source);
    bool isValid(const Record& record, Address source);
    void holdBack(const Record& record, Address source);
    void onHandshakeRecord(Time now, const Record& record);
    void onHandshakeComplete(Time now);
    void onHeartbeat(Time now, const Record& record);
    void onPathMessage(Time now, const Record& record, Address source);
    void followMove(Time now, const Record& record, Address source);
    void moveTo(Address address, Duration verification);
    void sendPathMessage(Content type, uint64_t cookie, Address to);
    void sendFlight(Time now, Handshake& from);
    void sendHeartbeat(Time now, Content type, const HeartbeatPayload& payload, Address to, int probedMtu = 0);
    void sendAlert(Content alert);
    void write(Record record, Address to, bool isProbe = false);
    void update(Time now);
    bool isVersion13() const { return settings.tls.suite->isTls13(); }
    bool mayRequest() const { return !isInHandshake() && handshake->peer().heartbeat == HeartbeatMode::Allowed; }

    Role role;
    Settings settings;
    Start start;
    Address peerAddress;
    int mtu;
    int ticket;

    RecordLayer records;
    std::unique_ptr<Handshake> handshake;
    /// Its last flight may still be missed when the next one begins.
    std::unique_ptr<Handshake> previousHandshake;
    /// Records of the next epoch that have overtaken the end of its handshake.
    std::vector<Arrival> early;
    HeartbeatSender heartbeats;
    AddressVerifier verifier;
    PathCheck pathCheck;

    int handshakesDone = 0;
    bool established = false;
    bool closed = false;
    bool peerClosed = false;
    std::string failureReason;

    std::vector<Datagram> datagrams;
    std::vector<std::any> data;
    std::vector<Event> events;
};

} // namespace tunnelsim::protocol::dtls
