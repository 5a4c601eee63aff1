#include "tunnelsim/carrier/tcp/rules/SackReporter.h"

#include <algorithm>

namespace tunnelsim::protocol {

namespace {
constexpr size_t MAX_SACK_BLOCKS = 4;
} // namespace

Arrival SackReporter::onSegment(Range range)
{
    if (range.start < expectedOffset) {
        duplicate = Range{range.start, std::min(range.end, expectedOffset)};
        if (range.end <= expectedOffset)
            return Arrival::Duplicate;
        range.start = expectedOffset;
    }
    if (range.start == expectedOffset && beyondHole.empty()) {
        expectedOffset = range.end;
        return Arrival::InOrder;
    }

    const std::vector<Range> added = beyondHole.insert(range);
    for (const Range& part : added)
        beyondHoleBytes += part.length();
    const bool isNew = !added.empty();
    if (!isNew)
        duplicate = range;
    const Range block = beyondHole.rangeAt(range.start).value_or(range);
    recent.erase(std::remove_if(recent.begin(), recent.end(), [&](const Range& old) { return block.contains(old); }),
                 recent.end());
    if (block.start == expectedOffset) {
        expectedOffset = block.end;
        beyondHoleBytes -= block.length();
        beyondHole.eraseBelow(expectedOffset);
        return beyondHole.empty() ? Arrival::FilledLastHole : Arrival::FilledHole;
    }
    recent.push_front(block);
    if (recent.size() > MAX_SACK_BLOCKS)
        recent.pop_back();
    return isNew ? Arrival::OutOfOrder : Arrival::Duplicate;
}

std::vector<Range> SackReporter::takeBlocks(size_t limit)
{
    std::vector<Range> blocks;
    if (duplicate && limit > 0) {
        blocks.push_back(*duplicate);
        duplicate.reset();
    }
    for (size_t i = 0; i < recent.size() && blocks.size() < limit; i++)
        blocks.push_back(recent[i]);
    return blocks;
}

} // namespace tunnelsim::protocol
