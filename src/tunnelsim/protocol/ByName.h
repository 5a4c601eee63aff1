#pragma once

#include "tunnelsim/protocol/Text.h"

#include <map>
#include <stdexcept>
#include <string>

namespace tunnelsim::protocol {

/// What is registered under a name. Throws std::invalid_argument with the names that exist.
template <typename Entry> const Entry& entryNamed(const std::map<std::string, Entry>& entries, const std::string& name)
{
    std::string names;
    for (const auto& [known, entry] : entries) {
        if (known == name)
            return entry;
        names += (names.empty() ? "" : ", ") + known;
    }
    throw std::invalid_argument("must be one of " + names);
}

/// The same for a table of algorithms, whose names count in any letter case.
template <typename Algorithm, size_t N> const Algorithm& byName(const Algorithm (&all)[N], const std::string& name)
{
    std::string names;
    for (const Algorithm& algorithm : all) {
        if (toUpper(name) == toUpper(algorithm.name))
            return algorithm;
        names += (names.empty() ? "" : ", ") + std::string(algorithm.name);
    }
    throw std::invalid_argument("must be one of " + names);
}

} // namespace tunnelsim::protocol
