#pragma once

#include "tunnelsim/carrier/tcp/rules/RtoEstimator.h"
#include "tunnelsim/carrier/tcp/rules/SackReporter.h"

namespace tunnelsim::protocol {

/// When the receiver acknowledges. The plain rule is RFC 5681's: every second full segment, at once around a hole,
/// and otherwise after a delay. With `adaptiveAcks` it adds what Linux does: no delay while the window opens or
/// for short or pushed segments, unless the traffic looks like a dialogue, and fewer ACKs during a burst behind a hole.
/// Linux also leaves segments that narrow the window to the next read, so a busy reader's ACKs are few and cover much.
class AckPolicy {
  public:
    struct Segment {
        int64_t bytes = 0;
        Arrival arrival = Arrival::InOrder;
        bool pushes = false;
        /// It made the receiver offer a larger window.
        bool widensWindow = false;
        /// The application is not reading, and an ACK now would offer a smaller window than the last one did.
        bool narrowsWindow = false;
    };

    /// `receiveBuffer` bounds the peer's segments, so that a tiny buffer does not wait for the timer.
    explicit AckPolicy(const TcpSettings& settings, int64_t receiveBuffer = 65535);

    void onData(Time now, const Segment& segment, const RtoEstimator& rtt);
    /// The application has read something.
    void onRead(Time now);
    /// The application has read all that arrived.
    void onDrained(Time now);
    void requestAck(Time now) { dueAt = now; }
    /// With `adaptiveAcks`, at least so many of the next segments are acknowledged at once.
    void hurry(int segments);
    void onDeadline(Time now, const RtoEstimator& rtt);
    /// Any segment left, and with it an ACK.
    void onSent(Time now, bool carriesData);

    bool isFullSize(int64_t bytes) const { return bytes >= fullSize; }
    bool isDue(Time now) const { return dueAt && *dueAt <= now; }
    std::optional<Time> deadline() const { return dueAt; }

  private:
    void learnSize(const Segment& segment);
    void adaptDelay(Time now, const RtoEstimator& rtt);
    Duration delayAround(Arrival arrival, const RtoEstimator& rtt);
    void dueNoLaterThan(Time at);

    bool adaptive;
    Duration timerTick;
    Duration minDelay;
    Duration delay;
    std::optional<Time> dueAt;
    bool waitsForReply = false;
    int64_t unacknowledgedBytes = 0;
    /// The peer's segment size, learnt from its segments.
    int64_t fullSize;
    int64_t lastShortSize = 0;

    std::optional<Time> lastDataAt;
    bool dialogue = false;
    int quickAcks = 0;
    /// Signs since the last ACK that the sender has no more to send.
    int pushes = 0;
    int arrivalsBehindHole = 0;
    int withheldAcks = 0;
};

} // namespace tunnelsim::protocol
