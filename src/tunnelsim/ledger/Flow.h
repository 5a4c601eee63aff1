#pragma once

#include "tunnelsim/ledger/Load.h"
#include "tunnelsim/ledger/Messages.h"

#include <vector>

namespace tunnelsim {

/// The data that one application sends to another. Both ends report to the same object, so a flow stays one when its
/// datagrams come from a new address, and its receiver need not be told when the sender has stopped.
class Flow : public Load {
  public:
    /// A run's mean goodput is that of the first of these kinds that it has.
    enum class Kind { Transfer, Exchange, Paced, Request };

    /// What the receiver measures, counted from when its connection opens.
    struct Window {
        simtime_t warmup;
        simtime_t length = SIMTIME_MAX;
    };

    struct Span {
        simtime_t from;
        simtime_t until;
    };

    struct Read {
        simtime_t at;
        int64_t bytes;
    };

    Flow(Ledger& ledger, const cModule& sender, int id, Kind kind, bool hasEnd);

    /// One direction of a call.
    struct Call {
        /// The id of the caller's flow.
        int id;
        voice::Stream stream;
    };

    /// Makes it cross traffic, which is measured only while the run's own flows are going.
    void makeCrossTraffic();

    // The sender's side.
    void onStarted() override;
    void onWritten(int64_t bytes);
    void onAllWritten() { isAllWritten = true; }
    void onFailed(const std::string& reason) override;
    /// As IConnection::IListener::onClosed().
    void onClosed(const std::string& reason);

    // The receiver's side.
    /// Returns false if another connection has already brought data of this flow. Its window then stays.
    bool attach(const cModule& module, simtime_t connectionOpenedAt, const Window& wanted);
    void onRead(int64_t bytes);
    void onMessageRead(simtime_t dueAt);
    void onComplete() { isComplete = true; }
    /// The receiver has measured for as long as it wanted. What follows is neither a failure nor a loss.
    void onStoppedByReceiver() { stoppedAt = simTime(); }

    bool isOver() const override;
    bool isUnfinished() const override;
    bool isMeasuring() const;
    bool hasGivenUp() const { return failedAt && !isComplete; }
    bool hasWindow() const { return windowEnd != SIMTIME_MAX; }

    /// Whether the time lies between the sender's connect and the flow's end.
    bool wasRunningAt(simtime_t time) const { return startedAt && time >= *startedAt && time <= naturalEnd(); }
    /// The time that its goodput is taken over. A flow that never began, or a single message, has none.
    std::optional<Span> span() const;
    std::optional<double> goodput() const;
    std::optional<double> longestStall() const;
    /// From the sender's connect to the last byte of a complete flow.
    std::optional<double> transferTime() const;
    int64_t lostMessages() const;
    /// No value unless it is part of a call.
    std::optional<voice::Quality> callQuality() const;
    /// Where its data comes from and goes to. Null until that is known.
    const cModule *source() const { return isPulled ? responder : &module; }
    const cModule *sink() const { return isPulled ? &module : responder != nullptr ? responder : receiver; }

    const int id;
    Kind kind;
    /// Whether its connection ends in order, and whether that brings every message.
    bool isReliable = true;
    bool mayAbandonMessages = false;
    /// Whether the data travels towards `module`, as a page does to its browser.
    bool isPulled = false;
    /// The far end of an exchange, whose client is also its `receiver`.
    const cModule *responder = nullptr;
    std::optional<Call> call;
    bool isCrossTraffic = false;
    bool isComplete = false;
    std::optional<simtime_t> stoppedAt;

    Messages messages;
    int64_t bytesWritten = 0;
    int64_t bytesRead = 0;
    int64_t bytesMeasured = 0;
    /// Reads outside the window still share the link with the flows that are measured then.
    std::vector<Read> readsOutsideWindow;

  private:
    void extendCrossTraffic() const;
    simtime_t warmupEnd() const;
    simtime_t earliestArrival(simtime_t sentAt) const;
    simtime_t naturalEnd() const;

    bool isAllWritten = false;
    simtime_t senderClosedAt = SIMTIME_MAX;
    simtime_t firstWriteAt;
    simtime_t windowStart;
    simtime_t windowEnd = SIMTIME_MAX;
    bool hasWarmup = false;
    simtime_t lastReadAt;
    simtime_t longestGap;
    /// Of cross traffic: the time so far in which other flows ran, and what had been read at its start.
    std::optional<Span> besideOthers;
    int64_t bytesBeforeOthers = 0;
};

} // namespace tunnelsim
