#pragma once

#include "tunnelsim/common/Inet.h"

#include <unordered_map>

namespace tunnelsim {

struct AlgorithmCost {
    double perCall = 0;
    double perByte = 0;

    simtime_t of(int64_t bytes) const { return perCall + perByte * static_cast<double>(bytes); }
};

using CostTable = std::unordered_map<std::string, AlgorithmCost>;

/// From a parameter such as `[{name: "aes-128-gcm", perCall: 0.3us, perByte: 0.4ns}]`.
CostTable readCostTable(const cPar& parameter, double factor = 1);

/// A time of zero or more, short enough that sums of it stay within the clock's range.
simtime_t costParameter(const cPar& parameter);

/// The parameters of Cpu.ned.
struct Costs {
    explicit Costs(const cModule& cpu);

    simtime_t packet;
    simtime_t systemCall;
    simtime_t wakeUp;
    simtime_t link;
    double copyPerByte;
    CostTable algorithms;
};

} // namespace tunnelsim
