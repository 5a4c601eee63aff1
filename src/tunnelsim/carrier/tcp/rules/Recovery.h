#pragma once

#include "tunnelsim/carrier/tcp/rules/Ack.h"
#include "tunnelsim/carrier/tcp/rules/Scoreboard.h"

namespace tunnelsim::protocol {

/// Decides when a fast recovery or a recovery after a timeout starts and ends, and when either has proved needless.
/// Inside a tunnel most timeouts are needless, because the layer below was only repairing a loss.
class Recovery {
  public:
    enum class Phase { Open, FastRecovery, TimeoutRecovery };
    enum class Outcome { Unchanged, Recovered, Undone };

    /// What an ACK changed on the scoreboard.
    struct Progress {
        bool advanced = false;
        bool sacked = false;
        /// The lowest end among the delivered segments that were sent only once.
        std::optional<int64_t> firstOriginalEnd;
        /// The offset after the last byte sent.
        int64_t sent = 0;
        bool canSendNewData = false;
    };

    explicit Recovery(bool undoEnabled) : undoEnabled(undoEnabled) {}

    /// Before loss detection: ends or undoes a recovery.
    Outcome review(const Ack& ack, const Progress& progress, Scoreboard& scoreboard);
    /// After loss detection: starts a fast recovery if one is needed, and says whether it did. After a timeout, only a
    /// lost retransmission shows congestion that is new.
    bool startIfNeeded(int64_t sent, const Scoreboard& scoreboard, bool lostRetransmission);
    /// Returns false if an earlier recovery has already answered the loss of this window.
    bool onTimeout(bool repeated, int64_t sent);
    /// A tail loss probe repaired a loss before anything else noticed it (RFC 8985, section 7.4).
    void onLossRepairedByProbe() { undoable = false; }
    void onRetransmitted(Time now);

    Phase phase() const { return currentPhase; }
    /// F-RTO wants new data sent instead of retransmissions, to see whether the originals still arrive.
    bool prefersNewData() const { return frto == Frto::SendingNewData; }

  private:
    enum class Frto { Off, AwaitingFirstAck, SendingNewData, AwaitingVerdict };

    void beginEpisode();
    bool wasNeedless(const Ack& ack) const;
    bool frtoFindsTimeoutNeedless(const Ack& ack, const Progress& progress);
    Outcome undo(Scoreboard& scoreboard);

    bool undoEnabled;
    Phase currentPhase = Phase::Open;
    int64_t recoveryPoint = 0;

    bool undoable = false;
    std::optional<TimestampTick> firstRetransmittedAt;
    /// Retransmissions of this episode that no D-SACK has yet reported as duplicates.
    int unrefutedRetransmissions = 0;
    Frto frto = Frto::Off;
};

} // namespace tunnelsim::protocol
