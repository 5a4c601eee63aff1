#include "tunnelsim/protocol/RangeSet.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace tunnelsim::protocol {

TEST(RangeSet, AgreesWithASetOfOffsets)
{
    std::mt19937 random(2);
    for (int round = 0; round < 200; round++) {
        RangeSet ranges;
        std::set<int64_t> offsets;
        for (int step = 0; step < 30; step++) {
            const auto start = static_cast<int64_t>(random() % 100);
            const Range range{start, start + static_cast<int64_t>(random() % 12)};
            std::vector<int64_t> reported;
            for (const Range& part : ranges.insert(range))
                for (int64_t offset = part.start; offset < part.end; offset++)
                    reported.push_back(offset);
            std::vector<int64_t> expected;
            for (int64_t offset = range.start; offset < range.end; offset++)
                if (offsets.insert(offset).second)
                    expected.push_back(offset);
            ASSERT_EQ(reported, expected);
            if (step % 10 == 9) {
                ranges.eraseBelow(start);
                offsets.erase(offsets.begin(), offsets.lower_bound(start));
            }
        }
        for (int64_t offset = 0; offset < 120; offset++) {
            const auto range = ranges.rangeAt(offset);
            ASSERT_EQ(range.has_value(), offsets.count(offset) == 1);
            ASSERT_TRUE(!range || offsets.count(range->start - 1) + offsets.count(range->end) == 0);
        }
    }
}

} // namespace tunnelsim::protocol
