#pragma once

#include <cstddef>
#include <iterator>

namespace tunnelsim {

/// Visits the values of a map, and begins one further on at each call, so that none is always the first to be served.
/// `visit` must add and remove none.
template <typename Map, typename Visit> void forEachInTurn(Map& map, size_t& turn, const Visit& visit)
{
    if (map.empty())
        return;
    const auto first = std::next(map.begin(), static_cast<ptrdiff_t>(turn++ % map.size()));
    for (auto entry = first; entry != map.end(); ++entry)
        visit(entry->second);
    for (auto entry = map.begin(); entry != first; ++entry)
        visit(entry->second);
}

} // namespace tunnelsim
