#include "tunnelsim/ledger/Columns.h"

namespace tunnelsim {

namespace {

const char *kindOf(const Flow& flow)
{
    constexpr const char *KINDS[] = {"transfer", "exchange", "paced", "request"};
    if (flow.isCrossTraffic)
        return "cross";
    return flow.call ? "call" : flow.isPulled ? "page" : KINDS[static_cast<int>(flow.kind)];
}

void recordRow(const Flow& flow)
{
    const auto recordAt = [&](const cModule *module, const char *figure, std::optional<double> value,
                              const char *unit) {
        if (value)
            const_cast<cModule *>(module != nullptr ? module : getSimulation()->getSystemModule())
                ->recordScalar(opp_stringf("flow[%d].%s:%s", flow.id, kindOf(flow), figure).c_str(), *value, unit);
    };
    const auto record = [&](const char *figure, std::optional<double> value, const char *unit = nullptr) {
        recordAt(flow.source(), figure, value, unit);
    };
    record("bytesWritten", flow.bytesWritten, "B");
    recordAt(flow.sink(), "bytesRead", flow.bytesRead, "B");
    record("startTime", flow.startedAt.value().dbl(), "s");
    record("goodput", flow.goodput(), "bps");
    if (const std::optional<Flow::Span> span = flow.span())
        record("span", (span->until - span->from).dbl(), "s");
    if (flow.isCrossTraffic)
        return;
    record("transferTime", flow.transferTime(), "s");
    if (!flow.hasGivenUp() || flow.hasWindow())
        record("longestStall", flow.longestStall(), "s");
    if (flow.messages.count() > 0)
        record("lostMessages", flow.lostMessages());
    record("meanDelay", flow.messages.meanDelay(), "s");
    record("medianDelay", flow.messages.delayQuantile(0.5), "s");
    record("p95Delay", flow.messages.delayQuantile(0.95), "s");
    record("p99Delay", flow.messages.delayQuantile(0.99), "s");
    record("jitter", flow.messages.jitter(), "s");
    if (const std::optional<voice::Quality> quality = flow.callQuality()) {
        record("lateLoss", quality->late);
        record("mouthToEar", quality->mouthToEar, "s");
        record("mos", quality->score);
    }
}

} // namespace

void recordFlowRows(const Ledger& ledger)
{
    for (const Flow& flow : ledger.flows)
        if ((flow.isTraffic || flow.isCrossTraffic) && flow.startedAt)
            recordRow(flow);
}

} // namespace tunnelsim
