#include "tunnelsim/ledger/Flow.h"

#include "tunnelsim/ledger/Ledger.h"

namespace tunnelsim {

namespace {
simtime_t cappedSum(simtime_t time, simtime_t delay)
{
    return delay >= SIMTIME_MAX - time ? SIMTIME_MAX : time + delay;
}
} // namespace

Flow::Flow(Ledger& ledger, const cModule& sender, int id, Kind kind, bool hasEnd)
    : Load(ledger, sender, hasEnd), id(id), kind(kind)
{
}

void Flow::onStarted()
{
    Load::onStarted();
    if (isTraffic)
        ledger.wire.onFlowStarted();
    extendCrossTraffic();
}

void Flow::makeCrossTraffic()
{
    isCrossTraffic = true;
    isTraffic = isRequired = false;
    ledger.crossTraffic.push_back(this);
}

void Flow::extendCrossTraffic() const
{
    if (!isTraffic || simTime() < getSimulation()->getWarmupPeriod())
        return;
    for (Flow *cross : ledger.crossTraffic) {
        if (!cross->besideOthers) {
            cross->besideOthers = {simTime(), simTime()};
            cross->bytesBeforeOthers = cross->bytesRead;
        }
        cross->besideOthers->until = simTime();
        cross->bytesMeasured = cross->bytesRead - cross->bytesBeforeOthers;
    }
}

void Flow::onWritten(int64_t bytes)
{
    firstWriteAt = bytesWritten == 0 ? simTime() : firstWriteAt;
    bytesWritten += bytes;
}

void Flow::onFailed(const std::string& reason)
{
    if (!stoppedAt)
        Load::onFailed(reason);
}

void Flow::onClosed(const std::string& reason)
{
    senderClosedAt = simTime();
    onFailed(reason);
    if (reason.empty())
        onDone();
}

bool Flow::attach(const cModule& module, simtime_t connectionOpenedAt, const Window& wanted)
{
    if (receiver != nullptr)
        return false;
    receiver = &module;
    hasWarmup = wanted.warmup > 0;
    windowStart = cappedSum(connectionOpenedAt, wanted.warmup);
    windowEnd = cappedSum(windowStart, wanted.length);
    return true;
}

void Flow::onRead(int64_t bytes)
{
    if (bytesRead > 0 && !stoppedAt)
        longestGap = std::max(longestGap, simTime() - std::max(lastReadAt, warmupEnd()));
    lastReadAt = simTime();
    bytesRead += bytes;
    onProgress();
    if (isCrossTraffic)
        return;
    if (isMeasuring())
        bytesMeasured += bytes;
    else
        readsOutsideWindow.push_back({simTime(), bytes});
    extendCrossTraffic();
    if (isTraffic)
        ledger.wire.onPayloadRead(bytes);
}

void Flow::onMessageRead(simtime_t dueAt)
{
    messages.outward.onArrived(dueAt);
    if (isMeasuring())
        messages.measureDelay(dueAt);
}

simtime_t Flow::warmupEnd() const
{
    return std::max(hasWarmup ? windowStart : SIMTIME_ZERO, getSimulation()->getWarmupPeriod());
}

bool Flow::isMeasuring() const
{
    return !stoppedAt && simTime() >= warmupEnd() && simTime() <= windowEnd;
}

bool Flow::isUnfinished() const
{
    return Load::isUnfinished() || (!isOver() && hasWindow() && simTime() < windowEnd);
}

bool Flow::isOver() const
{
    return Load::isOver() || isComplete || stoppedAt || (isAllWritten && (!isReliable || bytesRead >= bytesWritten));
}

simtime_t Flow::earliestArrival(simtime_t sentAt) const
{
    return sentAt + (receiver != nullptr ? ledger.distances.delay(module, *receiver, sentAt) : SIMTIME_ZERO);
}

simtime_t Flow::naturalEnd() const
{
    if (hasGivenUp())
        return hasWindow() ? windowEnd : std::max(lastReadAt, *failedAt);
    if (isReliable && (stoppedAt || !isOver()))
        return stoppedAt.value_or(simTime());
    if (kind != Kind::Paced)
        return lastReadAt;
    return std::min(std::max(lastReadAt, earliestArrival(messages.scheduleEnd())), simTime());
}

std::optional<Flow::Span> Flow::span() const
{
    if (isCrossTraffic)
        return besideOthers && besideOthers->until > besideOthers->from ? besideOthers : std::nullopt;
    if (!startedAt || (kind == Kind::Paced && messages.count() < 2 && !hasGivenUp()))
        return std::nullopt;
    const simtime_t until = std::min(naturalEnd(), windowEnd);
    simtime_t from = receiver != nullptr ? windowStart : *startedAt;
    // A loss can hold the opening back together with the first data, which then seems to have come in no time.
    if (receiver != nullptr && !hasWarmup && until != windowEnd)
        from = std::min(from, earliestArrival(firstWriteAt));
    from = std::max(from, warmupEnd());
    return until > from ? std::optional(Span{from, until}) : std::nullopt;
}

std::optional<double> Flow::goodput() const
{
    const std::optional<Span> time = span();
    if (!time)
        return std::nullopt;
    return 8 * static_cast<double>(bytesMeasured) / (time->until - time->from).dbl();
}

std::optional<double> Flow::longestStall() const
{
    if (bytesRead == 0)
        return std::nullopt;
    return std::max(longestGap,
                    std::min(naturalEnd(), stoppedAt.value_or(SIMTIME_MAX)) - std::max(lastReadAt, warmupEnd()))
        .dbl();
}

std::optional<double> Flow::transferTime() const
{
    return isComplete && bytesRead > 0 ? std::optional((lastReadAt - startedAt.value_or(0)).dbl()) : std::nullopt;
}

std::optional<voice::Quality> Flow::callQuality() const
{
    if (call && startedAt && messages.count() == 0) // it never connected
        return voice::Quality{1, 0};
    return call ? messages.quality(call->stream, warmupEnd()) : std::nullopt;
}

int64_t Flow::lostMessages() const
{
    if (isComplete || (isReliable && failedAt))
        return messages.outward.overdueAt(SIMTIME_MAX, warmupEnd());
    // What a working connection still holds would have arrived.
    if (isReliable && !mayAbandonMessages)
        return 0;
    // The last echoes find their sender gone.
    const simtime_t end = stoppedAt.value_or(simTime());
    return messages.outward.overdueAt(end, warmupEnd()) +
           messages.echoes.overdueAt(std::min(end, senderClosedAt), warmupEnd());
}

} // namespace tunnelsim
