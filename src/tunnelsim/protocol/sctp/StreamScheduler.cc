#include "tunnelsim/protocol/sctp/StreamScheduler.h"

#include <stdexcept>

namespace tunnelsim::protocol {

std::map<std::string, SchedulerFactory>& schedulersByName()
{
    static std::map<std::string, SchedulerFactory> factories;
    return factories;
}

std::unique_ptr<StreamScheduler> makeScheduler(const std::string& name)
{
    std::string names;
    for (const auto& [known, make] : schedulersByName()) {
        if (known == name)
            return make();
        names += (names.empty() ? "" : ", ") + known;
    }
    throw std::invalid_argument("must be one of " + names);
}

} // namespace tunnelsim::protocol
