#include "tunnelsim/common/Parameters.h"

#include <algorithm>
#include <cmath>

namespace tunnelsim {

namespace {
std::string withUnit(double value, const cPar& parameter)
{
    return opp_stringf("%.10g%s", value, opp_nulltoempty(parameter.getUnit()));
}

// These take the value, because a volatile parameter has another one each time that it is read.
double checkedRange(const cPar& parameter, double value, double min, double max)
{
    if (std::isnan(value) || value < min || value > max)
        refuse(parameter, std::isinf(max)
                              ? "must be at least " + withUnit(min, parameter)
                              : "must be from " + withUnit(min, parameter) + " to " + withUnit(max, parameter));
    return value;
}

simtime_t checkedTime(const cPar& parameter, double seconds)
{
    if (std::isinf(checkedRange(parameter, seconds, 0, INFINITY)))
        return SIMTIME_MAX;
    // Half the clock's range, so that two times can be added.
    return checkedRange(parameter, seconds, 0, std::floor(SIMTIME_MAX.dbl() / 2));
}

// For the parameters of compound modules, which no C++ reads before NED sizes a submodule vector with them.
cValue checkedCount(cComponent *context, cValue argv[], int /*argc*/)
{
    return {
        static_cast<intval_t>(intInRange(context->par(argv[0].stringValue()), argv[1].intValue(), argv[2].intValue()))};
}

cValue checkedSwitch(cComponent *context, cValue argv[], int /*argc*/)
{
    const cPar& parameter = context->par(argv[0].stringValue());
    if (parameter.boolValue() && !argv[1].boolValue())
        refuse(parameter, argv[2].stdstringValue());
    return {parameter.boolValue()};
}

cValue require(cComponent *context, cValue argv[], int /*argc*/)
{
    if (!argv[1].boolValue())
        refuse(context->par(argv[0].stringValue()), argv[2].stdstringValue());
    return {true};
}

cValue wordIndex(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    const std::vector<std::string> words = cStringTokenizer(argv[2].stringValue()).asVector();
    const auto found = std::find(words.begin(), words.end(), argv[1].stdstringValue());
    if (found == words.end())
        throw cRuntimeError("%s = %s: must be one of: %s", argv[0].stringValue(), argv[1].stringValue(),
                            argv[2].stringValue());
    return {static_cast<intval_t>(found - words.begin())};
}
} // namespace

Define_NED_Function2(wordIndex, "int wordIndex(string variable, string word, string words)", "tunnelsim",
                     "The place of a study variable's word among the allowed ones. Stops the run on any other word.");

Define_NED_Function2(checkedSwitch, "bool checkedSwitch(string parameter, bool isPossible, string reason)", "tunnelsim",
                     "The value of the named parameter of this module. Stops the run if it is true but not possible.");

Define_NED_Function2(require, "bool require(string parameter, bool condition, string reason)", "tunnelsim",
                     "True. Stops the run and blames the named parameter of this module unless the condition holds.");

Define_NED_Function2(checkedCount, "int checkedCount(string parameter, int min, int max)", "tunnelsim",
                     "The value of the named parameter of this module. Stops the run if it is outside min..max.");

void refuse(const cPar& parameter, const std::string& reason)
{
    throw cRuntimeError("%s = %s: %s", parameter.getFullPath().c_str(), parameter.str().c_str(), reason.c_str());
}

int64_t intInRange(const cPar& parameter, int64_t min, int64_t max)
{
    const int64_t value = parameter.intValue();
    if (value < min || value > max)
        refuse(parameter, "must be from " + withUnit(static_cast<double>(min), parameter) + " to " +
                              withUnit(static_cast<double>(max), parameter));
    return value;
}

double doubleInRange(const cPar& parameter, double min, double max)
{
    return checkedRange(parameter, parameter.doubleValue(), min, max);
}

simtime_t timeParameter(const cPar& parameter)
{
    return checkedTime(parameter, parameter.doubleValue());
}

simtime_t positiveTimeParameter(const cPar& parameter)
{
    const double seconds = parameter.doubleValue();
    if (seconds <= 0)
        refuse(parameter, "must be above 0s");
    return checkedTime(parameter, seconds);
}

} // namespace tunnelsim
