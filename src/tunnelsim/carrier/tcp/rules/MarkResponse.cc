#include "tunnelsim/carrier/tcp/rules/MarkResponse.h"

namespace tunnelsim::protocol {

bool MarkResponse::review(const Ack& ack)
{
    isEchoed = ack.echoesMark;
    recoveryMetMark = recoveryMetMark || isEchoed;
    // The peer goes on echoing until it has the first segment beyond the end, which carries the announcement.
    if (!end || ack.offset <= *end)
        return false;
    end.reset();
    return true;
}

bool MarkResponse::startIfNeeded(int64_t sent, Recovery::Phase phase)
{
    if (!isEchoed || end || phase != Recovery::Phase::Open)
        return false;
    end = sent;
    owesAnnouncement = true;
    return true;
}

void MarkResponse::onRecoveryStarted()
{
    recoveryMetMark = isEchoed || end;
    owesAnnouncement = owesAnnouncement || !end;
    end.reset();
}

Recovery::Outcome MarkResponse::overrule(Recovery::Outcome outcome, Recovery::Phase phaseBefore)
{
    if (outcome != Recovery::Outcome::Undone)
        return outcome;
    if (recoveryMetMark)
        return phaseBefore == Recovery::Phase::Open ? Recovery::Outcome::Unchanged : Recovery::Outcome::Recovered;
    owesAnnouncement = false;
    return outcome;
}

} // namespace tunnelsim::protocol
