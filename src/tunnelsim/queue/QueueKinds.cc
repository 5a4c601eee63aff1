#include "tunnelsim/common/Inet.h"

#include <map>

namespace tunnelsim {

namespace {
cValue queueType(cComponent * /*context*/, cValue argv[], int /*argc*/)
{
    const std::map<std::string, std::string> types{{"droptail", argv[1].stdstringValue()},
                                                   {"red", "tunnelsim.queue.RedQueue"},
                                                   {"codel", "tunnelsim.queue.CoDelQueue"},
                                                   {"fq_codel", "tunnelsim.queue.FqCoDelQueue"}};
    const auto found = types.find(argv[0].stdstringValue());
    if (found == types.end())
        throw cRuntimeError("queueKind = \"%s\": must be one of droptail, red, codel, fq_codel", argv[0].stringValue());
    return {found->second};
}
} // namespace

Define_NED_Function2(queueType, "string queueType(string kind, string dropTailType)", "tunnelsim",
                     "The NED type of a queueKind. Stops the run if there is no such kind.");

} // namespace tunnelsim
