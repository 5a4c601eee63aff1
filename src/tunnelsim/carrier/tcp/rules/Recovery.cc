#include "tunnelsim/carrier/tcp/rules/Recovery.h"

namespace tunnelsim::protocol {

Recovery::Outcome Recovery::review(const Ack& ack, const Progress& progress, Scoreboard& scoreboard)
{
    if (undoable && unrefutedRetransmissions > 0 && ack.hasDuplicateSack() && --unrefutedRetransmissions == 0)
        return undo(scoreboard); // RFC 3708: every retransmission arrived twice
    if (currentPhase == Phase::Open)
        return Outcome::Unchanged;
    const bool recovered = ack.offset >= recoveryPoint;
    const bool afterTimeout = currentPhase == Phase::TimeoutRecovery;
    const bool timestampTells = progress.advanced && (afterTimeout || recovered);
    if ((timestampTells && wasNeedless(ack)) || (afterTimeout && frtoFindsTimeoutNeedless(ack, progress)))
        return undo(scoreboard);
    if (!recovered)
        return Outcome::Unchanged;
    currentPhase = Phase::Open;
    frto = Frto::Off;
    return Outcome::Recovered;
}

// What is still missing when a recovery ends was lost from a later window, and starts the next.
bool Recovery::startIfNeeded(int64_t sent, const Scoreboard& scoreboard, bool lostRetransmission)
{
    const bool isNeeded = currentPhase == Phase::Open ? scoreboard.missing() > 0
                                                      : currentPhase == Phase::TimeoutRecovery && lostRetransmission;
    if (!isNeeded)
        return false;
    beginEpisode();
    frto = Frto::Off;
    currentPhase = Phase::FastRecovery;
    recoveryPoint = sent;
    return true;
}

bool Recovery::onTimeout(bool repeated, int64_t sent)
{
    const bool interruptsRecovery = currentPhase != Phase::Open && !repeated;
    // Fast recovery has already answered for this window, and so has an earlier timeout of the same segment.
    const bool isNew = currentPhase == Phase::Open || (currentPhase == Phase::TimeoutRecovery && !repeated);
    if (isNew)
        beginEpisode();
    currentPhase = Phase::TimeoutRecovery;
    recoveryPoint = sent;
    frto = undoEnabled && !interruptsRecovery ? Frto::AwaitingFirstAck : Frto::Off;
    return isNew;
}

void Recovery::onRetransmitted(Time now)
{
    unrefutedRetransmissions++;
    if (!firstRetransmittedAt)
        firstRetransmittedAt = std::chrono::floor<TimestampTick>(now);
}

void Recovery::beginEpisode()
{
    undoable = undoEnabled;
    // While an earlier repair is under way, an old timestamp says nothing about this one.
    if (currentPhase == Phase::Open)
        firstRetransmittedAt.reset();
    unrefutedRetransmissions = 0;
}

// RFC 3522: the ACK echoes a timestamp from before the retransmission, so the original arrived.
bool Recovery::wasNeedless(const Ack& ack) const
{
    return undoable && ack.echoedTimestamp && firstRetransmittedAt && *ack.echoedTimestamp < *firstRetransmittedAt;
}

// RFC 5682, section 3.
bool Recovery::frtoFindsTimeoutNeedless(const Ack& ack, const Progress& progress)
{
    if (frto == Frto::Off)
        return false;
    if (progress.firstOriginalEnd && *progress.firstOriginalEnd <= recoveryPoint)
        return true;
    if (frto == Frto::SendingNewData)
        frto = progress.sent > recoveryPoint ? Frto::AwaitingVerdict : Frto::Off;
    if (frto == Frto::AwaitingVerdict) {
        if (progress.sacked || (!progress.advanced && !ack.carriesData))
            frto = Frto::Off;
    }
    else if (frto == Frto::AwaitingFirstAck && progress.advanced && ack.offset < recoveryPoint) {
        recoveryPoint = progress.sent;
        frto = progress.canSendNewData ? Frto::SendingNewData : Frto::Off;
    }
    return false;
}

Recovery::Outcome Recovery::undo(Scoreboard& scoreboard)
{
    scoreboard.unmarkAllLost();
    currentPhase = Phase::Open;
    undoable = false;
    frto = Frto::Off;
    return Outcome::Undone;
}

} // namespace tunnelsim::protocol
