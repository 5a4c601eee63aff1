#include "tunnelsim/protocol/RangeSet.h"

#include <algorithm>

namespace tunnelsim::protocol {

std::vector<Range> RangeSet::insert(Range range)
{
    std::vector<Range> added;
    if (range.length() <= 0)
        return added;
    auto it = endByStart.upper_bound(range.start);
    if (it != endByStart.begin() && std::prev(it)->second >= range.start) {
        --it;
        if (it->second >= range.end)
            return added;
    }
    Range merged = range;
    int64_t coveredUpTo = range.start;
    for (; it != endByStart.end() && it->first <= range.end; it = endByStart.erase(it)) {
        if (it->first > coveredUpTo)
            added.push_back({coveredUpTo, it->first});
        coveredUpTo = std::max(coveredUpTo, it->second);
        merged = {std::min(merged.start, it->first), std::max(merged.end, it->second)};
    }
    if (coveredUpTo < range.end)
        added.push_back({coveredUpTo, range.end});
    endByStart.emplace_hint(it, merged.start, merged.end);
    return added;
}

void RangeSet::eraseBelow(int64_t offset)
{
    while (!endByStart.empty() && endByStart.begin()->first < offset) {
        const int64_t end = endByStart.begin()->second;
        endByStart.erase(endByStart.begin());
        if (end > offset)
            endByStart.emplace(offset, end);
    }
}

std::optional<Range> RangeSet::rangeAt(int64_t offset) const
{
    auto it = endByStart.upper_bound(offset);
    if (it == endByStart.begin() || std::prev(it)->second <= offset)
        return std::nullopt;
    --it;
    return Range{it->first, it->second};
}

} // namespace tunnelsim::protocol
