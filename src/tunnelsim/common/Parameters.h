#pragma once

#include "tunnelsim/common/Inet.h"

#include <limits>
#include <stdexcept>

namespace tunnelsim {

/// Stops the run with a message that names the parameter, its value and the reason.
[[noreturn]] void refuse(const cPar& parameter, const std::string& reason);

int64_t intInRange(const cPar& parameter, int64_t min, int64_t max = std::numeric_limits<int32_t>::max());
double doubleInRange(const cPar& parameter, double min, double max = std::numeric_limits<double>::infinity());
/// A time of zero or more. `inf` gives SIMTIME_MAX.
simtime_t timeParameter(const cPar& parameter);
simtime_t positiveTimeParameter(const cPar& parameter);

/// Runs `parse` on a string parameter, and blames the parameter if it throws std::invalid_argument.
template <typename Parse> decltype(auto) parseParameter(const cPar& parameter, Parse parse)
{
    try {
        return parse(parameter.stdstringValue());
    }
    catch (const std::invalid_argument& error) {
        refuse(parameter, error.what());
    }
}

/// The value that belongs to a string parameter's word.
template <typename T> T choose(const cPar& parameter, std::initializer_list<std::pair<const char *, T>> choices)
{
    std::string allowed;
    for (const auto& [word, value] : choices) {
        if (parameter.stdstringValue() == word)
            return value;
        allowed += (allowed.empty() ? "" : ", ") + std::string(word);
    }
    refuse(parameter, "must be one of " + allowed);
}

} // namespace tunnelsim
