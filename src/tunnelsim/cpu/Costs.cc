#include "tunnelsim/cpu/Costs.h"

#include "tunnelsim/common/ParameterEntry.h"

namespace tunnelsim {

namespace {
constexpr double LONGEST_CALL_S = 1000;
constexpr double LONGEST_BYTE_S = 1e-3;
} // namespace

CostTable readCostTable(const cPar& parameter, double factor)
{
    CostTable table;
    for (const ParameterEntry& entry : ParameterEntry::readAll(parameter, {"name", "perCall", "perByte"})) {
        if (!entry.has("perCall") && !entry.has("perByte"))
            entry.refuse("needs `perCall`, `perByte` or both");
        const auto read = [&](const char *key, double max) {
            return entry.has(key) ? factor * entry.number(key, 0, max, "s") : 0;
        };
        const AlgorithmCost cost{read("perCall", LONGEST_CALL_S), read("perByte", LONGEST_BYTE_S)};
        if (!table.emplace(entry.text("name"), cost).second)
            entry.refuse("the algorithm is listed twice");
    }
    return table;
}

simtime_t costParameter(const cPar& parameter)
{
    return doubleInRange(parameter, 0, LONGEST_CALL_S);
}

Costs::Costs(const cModule& cpu)
    : packet(costParameter(cpu.par("packetCost"))), systemCall(costParameter(cpu.par("systemCallCost"))),
      wakeUp(costParameter(cpu.par("wakeUpCost"))), link(costParameter(cpu.par("linkCost"))),
      copyPerByte(doubleInRange(cpu.par("copyCost"), 0, LONGEST_BYTE_S)),
      algorithms(readCostTable(cpu.par("algorithms"), doubleInRange(cpu.par("algorithmFactor"), 0, 1000)))
{
}

} // namespace tunnelsim
