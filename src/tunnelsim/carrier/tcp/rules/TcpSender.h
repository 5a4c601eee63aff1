#pragma once

#include "tunnelsim/carrier/tcp/rules/HostQueue.h"
#include "tunnelsim/carrier/tcp/rules/LossDetector.h"
#include "tunnelsim/carrier/tcp/rules/MarkResponse.h"
#include "tunnelsim/carrier/tcp/rules/Recovery.h"
#include "tunnelsim/carrier/tcp/rules/RetryLimit.h"
#include "tunnelsim/carrier/tcp/rules/SendBuffer.h"
#include "tunnelsim/congestion/CongestionController.h"
#include "tunnelsim/congestion/Pacer.h"
#include "tunnelsim/protocol/SendLimit.h"

#include <memory>

namespace tunnelsim::protocol {

/// The sending half of an established connection: what to send next, and when to look again. After each event, call
/// poll() until it returns nothing, then wait for deadline().
///
/// As on Linux, the congestion window counts segments: the controller hears of each one as if it were full.
class TcpSender {
  public:
    struct Segment {
        enum class Kind { Data, Fin, WindowProbe };
        Kind kind;
        Range range;
        bool retransmission = false;
        /// It ends a write or a burst, and has the PSH flag.
        bool pushes = false;
        /// The flag CWR, if the connection uses ECN.
        bool announcesReduction = false;
    };

    /// What the handshake settled.
    struct Handshake {
        /// Payload bytes of a full segment, after the timestamp option.
        int64_t mss = 0;
        int64_t peerWindow = 0;
        bool sackEnabled = true;
        std::optional<Duration> rtt;
        /// Whether the device towards the peer takes several segments at once.
        bool takesBursts = false;
    };

    /// What the host knows at the moment of sending.
    struct Outlet {
        /// Bytes that SACK blocks will take from a new segment.
        int64_t optionBytes = 0;
        /// This connection's segments that still wait in the host's own interface queue.
        int queuedSegments = 0;
    };

    /// The rare steps that explain a connection's course.
    enum class Decision {
        FastRecovery,
        Timeout,
        Recovered,
        Undone,
        LossProbe,
        RepairedByProbe,
        WindowProbe,
        GaveUp,
        Marked
    };

    TcpSender(Time now, const TcpSettings& settings, const Handshake& handshake,
              const ControllerFactory& makeController);

    /// `newObserver` hears of each decision once the controller has answered it. It must not change the sender.
    void observe(std::function<void(Decision)> newObserver) { observer = std::move(newObserver); }

    void write(Time now, int64_t bytes, int queuedSegments = 0);
    void close() { buffer.close(); }
    void setOptions(const WriterOptions& options) { buffer.setOptions(options); }
    void onAck(Time now, const Ack& ack);
    void onDeadline(Time now);
    /// Later segments are no longer than this. Those that are under way are left to the detection of losses.
    void followInterface(int64_t fittingBytes);
    /// The path refused segments of the current size (RFC 1191). That is no sign of congestion.
    void reduceMss(int64_t newMss);
    /// Those that were cut for a larger size, as when the host itself has refused one.
    void resendLongSegments();

    std::optional<Segment> poll(Time now, const Outlet& outlet);
    std::optional<Time> deadline() const;

    bool hasGivenUp() const { return gaveUp; }
    /// The last poll() held data back until a segment leaves the interface queue.
    bool waitsForInterface() const { return throttled; }
    /// Why the last poll() returned nothing.
    SendLimit limit() const;
    int segmentsInFlight() const { return scoreboard.inFlight(); }
    int64_t segmentSize() const { return mss; }
    int64_t timeouts() const { return timeoutCount; }
    const SendBuffer& stream() const { return buffer; }
    const RtoEstimator& roundTrip() const { return rtt; }
    const CongestionController& congestion() const { return *controller; }
    int windowSegments() const;

  private:
    using Phase = Recovery::Phase;
    /// Linux adds this to its short timers, so that an ACK that is due at the same moment wins.
    static constexpr Duration TIMER_SLACK = std::chrono::milliseconds(2);

    enum class Timer { None, Retransmission, LossProbe, Reordering, Persist };
    enum class Probe { None, TailLoss, Window };

    Recovery::Progress updateScoreboard(Time now, const Ack& ack, AckReport& report);
    void sampleRtt(Time now, const Ack& ack, AckReport& report);
    void reviewLossProbe(Time now, const Ack& ack, bool isDuplicate);
    void reviewRecovery(Time now, const Ack& ack, const Recovery::Progress& progress);
    void answerMark(Time now);
    /// Returns the number of segments that it judged lost.
    int detectLoss(Time now);
    void reportLosses(Time now, int inFlightBefore);
    void onRetransmissionTimeout(Time now);

    std::optional<Segment> nextProbe(Time now, const Outlet& outlet);
    std::optional<Segment> nextSegment(Time now, const Outlet& outlet);
    std::optional<Segment> nextRepair(Time now);
    /// How much new data may leave now in one burst, if any.
    int64_t nextBurstBytes(Time now, const Outlet& outlet);
    bool defersBurst(Time now, int64_t fullBurstBytes);
    Segment startBurst(Time now, int64_t bytes, const Outlet& outlet);
    Segment sendNew(Time now, const Outlet& outlet);
    Segment resend(Time now, const SentSegment& segment);
    bool waitsForPacer(Time now);
    bool waitsForHostQueue(int64_t bytes, bool isRepair);
    void pace(Time now, int64_t bytes);
    void noteDeparture(Time now, int64_t bytes);
    void finishSending(Time now);
    int64_t fullSegmentBytes(const Outlet& outlet) const;
    int64_t nextNewBytes(const Outlet& outlet) const;
    int64_t usableWindow() const { return peerWindowEnd - buffer.sent(); }
    double sendingRate() const;

    void arm(Timer kind, Time now, Time at);
    void armRetransmission(Time now);
    bool armLossProbe(Time now, Time notAfter);

    SenderState stateAt(Time now) const;
    void tell(Decision decision) const;

    TcpSettings settings;
    int64_t mss;
    /// What the handshake and the routers allow.
    int64_t pathMss;
    bool sackEnabled;
    bool sendsBursts;
    int64_t peerWindowEnd;
    int64_t largestPeerWindow;
    SendBuffer buffer;
    Scoreboard scoreboard;
    RtoEstimator rtt;
    std::unique_ptr<LossDetector> detector;
    Recovery recovery;
    MarkResponse marks;
    RetryLimit retryLimit{settings};
    std::unique_ptr<CongestionController> controller;
    DeliveryRate deliveryRate;
    Pacer pacer;
    HostQueue hostQueue;
    std::function<void(Decision)> observer;
    std::vector<SentSegment> delivered;

    Timer timer = Timer::None;
    Time timerDeadline{};
    Probe dueProbe = Probe::None;
    std::optional<int64_t> lossProbeEnd;
    bool lossProbeWasRetransmission = false;
    int consecutiveTimeouts = 0;
    int windowProbes = 0;
    int unansweredWindowProbes = 0;
    int64_t timeoutCount = 0;

    Time lastSentAt;
    int64_t segmentsSent = 0;
    /// Of the burst that poll() is handing out segment by segment.
    int64_t burstBytes = 0;
    int64_t burstBytesLeft = 0;
    bool deferredForWindow = false;
    bool sentNewData = false;
    bool throttled = false;
    /// The last poll() held a segment back until the pacer's next departure.
    bool paced = false;
    bool gaveUp = false;
};

} // namespace tunnelsim::protocol
