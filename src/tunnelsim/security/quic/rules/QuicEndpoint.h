#pragma once

#include "tunnelsim/protocol/SendLimit.h"
#include "tunnelsim/security/quic/rules/AckTracker.h"
#include "tunnelsim/security/quic/rules/MtuSearch.h"
#include "tunnelsim/security/quic/rules/PathValidator.h"
#include "tunnelsim/security/quic/rules/QuicHandshake.h"
#include "tunnelsim/security/quic/rules/QuicRecovery.h"
#include "tunnelsim/security/quic/rules/QuicSettings.h"
#include "tunnelsim/security/quic/rules/QuicStreams.h"

namespace tunnelsim::protocol::quic {

/// What has happened, for statistics.
struct Event {
    enum class Kind {
        HandshakeDone, ///< with its duration
        Timeout,
        Retransmission,
        Marked,
        AmplificationLimit,
        MtuFound,
        Migrated, ///< a server has followed its client, so long after it noticed the move
        TooLarge, ///< a datagram was dropped
    };

    Kind kind;
    Duration duration{};
};

/// One end of a QUIC connection. After any call the owner calls poll(), takes what has come of it, and calls poll()
/// again at deadline().
class Endpoint : private Recovery::IListener {
  public:
    struct Start {
        Address peer;
        /// The most that a datagram can hold on this host's own interface. It must be at least LEAST_DATAGRAM.
        int localLimit = 1472;
        uint64_t connection = 0;
        /// A client that holds a ticket tries to resume.
        int ticketBytes = 0;
        std::function<uint64_t()> randomBits = [] { return 0; };
    };

    Endpoint(Role role, const Settings& settings, Start start, Time now);
    Endpoint(const Endpoint&) = delete;
    Endpoint& operator=(const Endpoint&) = delete;

    /// Whether a server makes a connection for it.
    static bool opensConnection(const Datagram& datagram);
    void receive(Time now, const Datagram& datagram, Address source, Ecn ecn);
    /// This host's route to the peer has changed. With `hasMoved`, so has its own address.
    void onRouteChanged(Time now, int localLimit, bool hasMoved);
    std::vector<Datagram> poll(Time now);
    Time deadline() const;

    /// Its writer waits while hasRoomForDatagram() is false. One above datagramBytes() is dropped.
    void sendDatagram(int bytes, std::any data);
    bool hasRoomForDatagram() const;
    int datagramBytes() const;
    std::vector<std::any> takeDatagrams() { return std::exchange(arrivedDatagrams, {}); }

    Streams& streams() { return allStreams; }
    const Streams& streams() const { return allStreams; }
    /// The most data of one stream that a packet holds.
    int streamBytes() const;
    /// As Streams::onRead(). Returns whether there is news for the peer.
    bool onRead(Time now, bool readsOn);
    /// Ends all of this end's streams. The connection closes when the peer has ended its own too.
    void finish();
    bool peerHasFinished() const { return peerMessages == allStreams.messagesArrived(); }
    /// Ends the connection at once.
    void close(bool isError);

    bool isEstablished() const { return handshake.tls().isEstablished(); }
    bool hasEnded() const { return ended && !dueClose; }
    /// Why it has ended; empty if it has not, or in order.
    const std::string& failure() const { return failureReason; }
    const TlsEndpoint& tls() const { return handshake.tls(); }
    const SendControl& path() const { return recovery.control; }
    SendLimit limit() const { return sendLimit; }
    int64_t unsentBytes() const { return allStreams.unsentBytes() + waitingDatagramBytes; }
    int pathMtu() const { return settings.headerBytes + mtu.size(); }
    /// How much longer the search may still make a packet.
    int possibleGrowth() const { return MtuSearch::LONGEST - mtu.size(); }
    Address peer() const { return start.peer; }

    std::vector<Handshake::Handled> takeHandled() { return handshake.takeHandled(); }
    std::vector<Event> takeEvents() { return std::exchange(events, {}); }

  private:
    struct Arrival {
        Packet packet;
        Ecn ecn;
    };

    // QuicEndpoint.cc
    bool process(Time now, const Packet& packet, Ecn ecn);
    void onFrame(Time now, Space space, const Frame& frame);
    void onCrypto(Time now, Space space, const Frame& frame);
    void confirm(Time now);
    void discardKeys(Space space);
    void followClient(Time now, const Datagram& datagram, Address source);
    void startPath(Time now);
    SendControl newControl(Time now) const;
    int firstPacketBytes() const { return std::min(settings.initialPacketBytes, start.localLimit); }
    void runTimers(Time now);
    void end(const std::string& reason);
    Recovery::Stage stage() const;
    Time silenceDeadline() const;
    Time keepAliveTime() const;
    void onArrived(Space space, const SentPacket& packet) override;
    void onLost(Space space, SentPacket packet) override;

    // QuicOutput.cc
    void sendAll(Time now);
    void sendProbe(Time now);
    bool sendMtuProbe(Time now);
    bool sendNext(Time now, bool onlyAcks, std::optional<Space> mustElicit = std::nullopt);
    void sendAlone(Time now, Space space, Frame frame, int paddedTo, Address to);
    Packet emptyPacket(Space space) const;
    void addAck(Time now, Packet& packet, int room, bool isFree);
    void addFrames(Time now, Packet& packet, int room);
    void addDatagrams(Packet& packet, int room);
    void noteSent(Time now, const Packet& packet, bool isOnPath, bool isMtuProbe = false);
    void transmit(Datagram datagram);
    bool hasData(Space space) const;
    bool isAtAmplificationLimit() const { return amplificationBudget && *amplificationBudget < mtu.size(); }

    Role role;
    const Settings& settings;
    Start start;
    Time startedAt;
    Handshake handshake;
    Streams allStreams;
    MtuSearch mtu;
    Recovery recovery;
    std::array<AckTracker, 3> acks{AckTracker(false), AckTracker(false), AckTracker(true)};
    /// Packets that have overtaken their keys.
    std::vector<Arrival> early;
    std::optional<PathValidator> newPath;

    std::deque<Frame> controlFrames;
    std::deque<Frame> waitingDatagrams;
    int64_t waitingDatagramBytes = 0;
    std::vector<std::any> arrivedDatagrams;

    /// What a server may still send, until it knows that the client receives at its address (RFC 9000, section 8.1).
    std::optional<int64_t> amplificationBudget;
    /// A client's knowledge that the server has no such limit any more.
    bool isValidatedByPeer = false;
    bool isConfirmed = false;
    Space probedSpace = INITIAL;
    int dueProbes = 0;
    int packetsWithOnlyAcks = 0;
    SendLimit sendLimit = SendLimit::None;
    bool hasMetAmplificationLimit = false;

    /// The shorter of the two ends' (RFC 9000, section 10.1).
    Duration idleTimeout = settings.idleTimeout;
    Time lastReceivedAt;
    /// The first packet after that which elicits an ACK.
    std::optional<Time> askedAt;
    bool hasSentKeepAlive = false;

    bool hasFinished = false;
    bool peerKnowsOfFinish = false;
    std::optional<int64_t> peerMessages;
    std::optional<Frame> dueClose;
    bool ended = false;
    std::string failureReason;

    std::vector<Datagram> output;
    std::vector<Event> events;
};

} // namespace tunnelsim::protocol::quic
