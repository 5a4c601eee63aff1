#include "tunnelsim/ledger/Columns.h"

#include "tunnelsim/common/Median.h"

#include <algorithm>
#include <cmath>

namespace tunnelsim {

namespace {

using Flows = std::vector<const Flow *>;

template <typename Condition> Flows those(const Flows& flows, const Condition& condition)
{
    Flows chosen;
    std::copy_if(flows.begin(), flows.end(), std::back_inserter(chosen), [&](auto *flow) { return condition(*flow); });
    return chosen;
}

/// Of the flows for which `valueOf` has a value.
template <typename ValueOf> cStdDev statisticsOf(const Flows& flows, const ValueOf& valueOf)
{
    cStdDev statistics;
    for (const Flow *flow : flows)
        if (const std::optional<double> value = std::invoke(valueOf, *flow))
            statistics.collect(*value);
    return statistics;
}

double sumOf(const cStdDev& statistics)
{
    return statistics.getCount() > 0 ? statistics.getSum() : NAN;
}

// A call beside a transfer would halve the mean goodput, and its pauses would pass for stalls.
Flows ofLeadingKind(const Flows& flows)
{
    Flow::Kind leading = Flow::Kind::Request;
    for (const Flow *flow : flows)
        leading = std::min(leading, flow->kind);
    return those(flows, [&](const Flow& flow) { return flow.kind == leading; });
}

// Flows that follow each other each have the link to themselves, so their rates cannot be added.
double totalGoodput(const Flows& flows)
{
    std::vector<Flow::Span> spans;
    double bytes = 0;
    for (const Flow *flow : flows)
        if (const std::optional<Flow::Span> span = flow->span()) {
            spans.push_back(*span);
            bytes += static_cast<double>(flow->bytesMeasured);
        }
    std::sort(spans.begin(), spans.end(), [](auto& one, auto& other) { return one.from < other.from; });
    std::vector<Flow::Span> joined;
    for (const Flow::Span& span : spans)
        if (joined.empty() || span.from > joined.back().until)
            joined.push_back(span);
        else
            joined.back().until = std::max(joined.back().until, span.until);

    double seconds = 0;
    for (const Flow::Span& span : joined) {
        seconds += (span.until - span.from).dbl();
        for (const Flow *flow : flows)
            for (const Flow::Read& read : flow->readsOutsideWindow)
                bytes += read.at >= span.from && read.at <= span.until ? static_cast<double>(read.bytes) : 0;
    }
    return seconds > 0 ? 8 * bytes / seconds : NAN;
}

std::optional<double> completion(const Flow& flow)
{
    const bool canComplete = flow.isReliable && !flow.stoppedAt;
    return canComplete ? std::optional<double>(flow.isComplete) : std::nullopt;
}

// The stall of a transfer that gave up has no end, unless its receiver measures for a fixed time.
double longestStall(const Flows& flows)
{
    const bool isEndless = !those(flows, [](auto& flow) { return flow.hasGivenUp() && !flow.hasWindow(); }).empty();
    return isEndless ? NAN : statisticsOf(flows, &Flow::longestStall).getMax();
}

// A saturating sender's delay is that of its own backlog.
double messageDelay(const Flows& withMessages)
{
    const Flows paced = those(withMessages, [](auto& flow) { return flow.kind == Flow::Kind::Paced; });
    return statisticsOf(paced.empty() ? withMessages : paced, [](auto& flow) { return flow.messages.meanDelay(); })
        .getMean();
}

// Pings that go on after a transfer would bring the median down to that of the idle path.
double loadedRoundTrip(const Pings& pings, const Flows& load)
{
    cStdDev medians;
    for (const auto& [pinger, answered] : pings.byPinger) {
        std::vector<double> roundTrips;
        for (const Pings::Answered& ping : answered) {
            const auto wasRunning = [&](const Flow *flow) { return flow->wasRunningAt(ping.sentAt); };
            if (load.empty() || std::any_of(load.begin(), load.end(), wasRunning))
                roundTrips.push_back(ping.roundTrip.dbl());
        }
        if (!roundTrips.empty())
            medians.collect(medianOf(roundTrips));
    }
    return medians.getMean();
}

bool goTheSameWay(Distances& distances, const Flow& cross, const Flow& own)
{
    return own.source() != nullptr && own.sink() != nullptr &&
           distances.hops(cross.module, *own.source()) < distances.hops(cross.module, *own.sink());
}

// Jain's index. Cross traffic's transfers compete on equal terms, which its datagrams do not. A browser's pages
// follow each other, so they count as one flow.
double fairness(Ledger& ledger, const Flows& leading)
{
    Flows rivals = leading;
    for (const Flow *cross : ledger.crossTraffic)
        if (std::any_of(leading.begin(), leading.end(), [&](const Flow *own) {
                return own->kind == Flow::Kind::Transfer && cross->kind == own->kind &&
                       goTheSameWay(ledger.distances, *cross, *own);
            }))
            rivals.push_back(cross);
    std::map<int, Flows> byRival;
    std::map<const cModule *, int> firstPages;
    for (const Flow *flow : rivals)
        byRival[flow->isPulled ? firstPages.try_emplace(&flow->module, flow->id).first->second : flow->id].push_back(
            flow);
    cStdDev goodputs;
    for (const auto& [id, flows] : byRival)
        if (const cStdDev own = statisticsOf(flows, &Flow::goodput); own.getCount() > 0)
            goodputs.collect(own.getMean());
    const double squares = static_cast<double>(goodputs.getCount()) * goodputs.getSqrSum();
    return squares > 0 ? goodputs.getSum() * goodputs.getSum() / squares : NAN;
}

// A call is as good as its worse direction.
void recordCalls(const Flows& flows, cModule& network)
{
    std::map<int, std::pair<voice::Quality, const Flow *>> worse;
    for (const Flow *flow : flows)
        if (const std::optional<voice::Quality> quality = flow->callQuality())
            if (const auto known = worse.find(flow->call.value().id);
                known == worse.end() || quality->score < known->second.first.score)
                worse[flow->call.value().id] = {*quality, flow};
    if (worse.empty())
        return;
    const auto record = [&](const char *name, const char *unit, const auto& valueOf) {
        cStdDev values;
        for (const auto& [id, call] : worse)
            if (const std::optional<double> value = valueOf(call.first, call.second->messages))
                values.collect(*value);
        network.recordScalar(name, values.getMean(), unit);
    };
    record("mos", nullptr, [](auto& quality, auto&) { return quality.score; });
    record("callLoss", nullptr, [](auto& quality, auto&) { return quality.lost; });
    record("callLateLoss", nullptr, [](auto& quality, auto&) { return quality.late; });
    record("callMedianDelay", "s", [](auto&, auto& messages) { return messages.delayQuantile(0.5); });
    record("callP95Delay", "s", [](auto&, auto& messages) { return messages.delayQuantile(0.95); });
    record("callP99Delay", "s", [](auto&, auto& messages) { return messages.delayQuantile(0.99); });
    record("callJitter", "s", [](auto&, auto& messages) { return messages.jitter(); });
}

double firstFailure(const Ledger& ledger)
{
    cStdDev times;
    for (const Load *load : ledger.loads)
        if (load->isTraffic && load->failedAt)
            times.collect(*load->failedAt);
    return times.getMin();
}

} // namespace

void recordFlowColumns(Ledger& ledger, const Pings& pings, cModule& network)
{
    Flows flows;
    for (const Flow& flow : ledger.flows)
        if (flow.isTraffic && (flow.startedAt || flow.isUnfinished()))
            flows.push_back(&flow);
    const Flows leading = ofLeadingKind(flows);
    network.recordScalar("completed", sumOf(statisticsOf(leading, completion)));
    network.recordScalar("goodput", statisticsOf(leading, &Flow::goodput).getMean(), "bps");
    network.recordScalar("totalGoodput", totalGoodput(flows), "bps");
    network.recordScalar("fairness", fairness(ledger, leading));
    network.recordScalar("transferTime", statisticsOf(leading, &Flow::transferTime).getMean(), "s");
    network.recordScalar("longestStall", longestStall(leading), "s");
    network.recordScalar("loadedRtt", loadedRoundTrip(pings, leading), "s");
    network.recordScalar("gaveUpAt", firstFailure(ledger), "s");

    const Flows withMessages = those(flows, [](auto& flow) { return flow.messages.count() > 0; });
    const auto lost = [](const Flow& flow) { return static_cast<double>(flow.lostMessages()); };
    network.recordScalar("lostMessages", sumOf(statisticsOf(withMessages, lost)));
    network.recordScalar("messageDelay", messageDelay(withMessages), "s");

    recordCalls(flows, network);

    const bool hasOtherBytes = !ledger.crossTraffic.empty() || !those(flows, std::mem_fn(&Flow::hasGivenUp)).empty();
    for (const auto& [name, direction] : {std::pair{"forwardWirePerPayload", WireMeter::Forward},
                                          std::pair{"reverseWirePerPayload", WireMeter::Reverse}})
        network.recordScalar(name, hasOtherBytes ? NAN : ledger.wire.bytesPerPayloadByte(direction).value_or(NAN));
}

} // namespace tunnelsim
