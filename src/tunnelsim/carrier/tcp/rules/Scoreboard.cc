#include "tunnelsim/carrier/tcp/rules/Scoreboard.h"

#include <algorithm>

namespace tunnelsim::protocol {

using State = SentSegment::State;

void Scoreboard::onSent(Time now, Range range, bool fin, const DeliveryRate::Stamp& rateStamp)
{
    segments.push_back({range, fin});
    stamp(now, segments.back(), rateStamp);
}

void Scoreboard::onRetransmitted(Time now, const SentSegment& segment, const DeliveryRate::Stamp& rateStamp)
{
    SentSegment& stored = segments[indexAfter(segment.range.start)];
    if (stored.state == State::Lost)
        setState(stored, State::InFlight);
    stored.retransmitted = true;
    stamp(now, stored, rateStamp);
}

void Scoreboard::acknowledge(int64_t offset, std::vector<SentSegment>& delivered)
{
    // The first segment filled a hole. Those behind it had already caused duplicate ACKs.
    for (bool first = true; !segments.empty() && segments.front().range.end <= offset; first = false) {
        SentSegment& segment = segments.front();
        if (!first && duplicateAcks > 0)
            duplicateAcks--;
        else if (segment.state != State::Sacked)
            delivered.push_back(segment);
        setState(segment, State::InFlight);
        setMissing(segment, false);
        segments.pop_front();
    }
    if (segments.empty())
        duplicateAcks = 0;
    else
        segments.front().range.start = std::max(segments.front().range.start, offset);
    sackedBytes.eraseBelow(offset);
    while (!transmissions.empty() && transmissions.front().end <= offset)
        transmissions.pop_front();
}

void Scoreboard::sack(Range block, std::vector<SentSegment>& delivered)
{
    if (segments.empty())
        return;
    block = {std::max(block.start, segments.front().range.start), std::min(block.end, segments.back().range.end)};
    for (const Range& added : sackedBytes.insert(block)) {
        const Range covered = sackedBytes.rangeAt(added.start).value_or(added);
        for (size_t i = indexAfter(added.start); i < segments.size() && segments[i].range.start < added.end; i++) {
            if (segments[i].state != State::Sacked && covered.contains(segments[i].range)) {
                delivered.push_back(segments[i]);
                setState(segments[i], State::Sacked);
                setMissing(segments[i], false);
            }
        }
    }
}

void Scoreboard::countDuplicateAck()
{
    if (duplicateAcks + 1 < outstanding())
        duplicateAcks++;
}

void Scoreboard::markLost(const SentSegment& segment)
{
    if (segment.state == State::InFlight) {
        lostRetransmissionCount += segment.missing ? 1 : 0;
        setMissing(segments[indexAfter(segment.range.start)], true);
    }
    markForResending(segment);
}

void Scoreboard::markForResending(const SentSegment& segment)
{
    if (segment.state == State::InFlight)
        setState(segments[indexAfter(segment.range.start)], State::Lost);
}

void Scoreboard::unmarkAllLost()
{
    if (lostEnds.empty() && missingCount == 0)
        return;
    transmissions.clear();
    for (SentSegment& segment : segments) {
        if (segment.state != State::Sacked) {
            setState(segment, State::InFlight);
            setMissing(segment, false);
            transmissions.push_back({segment.serial, segment.range.end});
        }
    }
    std::stable_sort(transmissions.begin(), transmissions.end(),
                     [](const Transmission& a, const Transmission& b) { return a.serial < b.serial; });
}

const SentSegment *Scoreboard::nextRetransmission(int64_t maxBytes)
{
    if (lostEnds.empty())
        return nullptr;
    const size_t index = indexAfter(*lostEnds.begin() - 1);
    const auto position = [&] { return segments.begin() + static_cast<std::ptrdiff_t>(index); };
    if (segments[index].range.length() > maxBytes) {
        SentSegment head = segments[index];
        head.range.end = segments[index].range.start = head.range.start + maxBytes;
        lostEnds.insert(head.range.end);
        missingCount += head.missing ? 1 : 0;
        segments.insert(position(), head);
    }
    while (index + 1 < segments.size()) {
        SentSegment& next = segments[index + 1];
        if (next.state != State::Lost || next.fin || next.range.end - segments[index].range.start > maxBytes)
            break;
        next.range.start = segments[index].range.start;
        lostEnds.erase(segments[index].range.end);
        setMissing(segments[index], false);
        segments.erase(position());
    }
    return &segments[index];
}

const SentSegment *Scoreboard::oldestInFlight()
{
    for (; !transmissions.empty(); transmissions.pop_front())
        if (const SentSegment *segment = ifInFlight(transmissions.front()))
            return segment;
    return nullptr;
}

Time Scoreboard::latestInFlightBefore(int64_t serial) const
{
    Time latest{};
    for (auto it = transmissions.begin(); it != transmissions.end() && it->serial < serial; ++it)
        if (const SentSegment *segment = ifInFlight(*it))
            latest = segment->sentAt;
    return latest;
}

const SentSegment *Scoreboard::ifInFlight(const Transmission& transmission) const
{
    const SentSegment *segment = segmentAfter(transmission.end - 1);
    const bool isCurrent = segment != nullptr && segment->serial == transmission.serial;
    return isCurrent && segment->state == State::InFlight ? segment : nullptr;
}

const SentSegment *Scoreboard::segmentAfter(int64_t offset) const
{
    const size_t index = indexAfter(offset);
    return index < segments.size() ? &segments[index] : nullptr;
}

int Scoreboard::inFlight() const
{
    return std::max(0, outstanding() - sacked() - lost());
}

size_t Scoreboard::indexAfter(int64_t offset) const
{
    if (segments.empty() || segments.front().range.end > offset)
        return 0;
    const auto it = std::partition_point(segments.begin(), segments.end(),
                                         [&](const SentSegment& segment) { return segment.range.end <= offset; });
    return static_cast<size_t>(it - segments.begin());
}

void Scoreboard::setState(SentSegment& segment, State state)
{
    if (segment.state == State::Lost)
        lostEnds.erase(segment.range.end);
    else if (segment.state == State::Sacked)
        sackedCount--;
    segment.state = state;
    if (state == State::Lost)
        lostEnds.insert(segment.range.end);
    else if (state == State::Sacked)
        sackedCount++;
}

void Scoreboard::setMissing(SentSegment& segment, bool missing)
{
    missingCount += static_cast<int>(missing) - static_cast<int>(segment.missing);
    segment.missing = missing;
}

void Scoreboard::stamp(Time now, SentSegment& segment, const DeliveryRate::Stamp& rateStamp)
{
    segment.sentAt = now;
    segment.serial = ++lastSerial;
    segment.rateStamp = rateStamp;
    transmissions.push_back({segment.serial, segment.range.end});
}

} // namespace tunnelsim::protocol
