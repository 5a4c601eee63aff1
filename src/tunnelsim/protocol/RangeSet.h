#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace tunnelsim::protocol {

/// The half-open interval [start, end) of a byte stream.
struct Range {
    int64_t start = 0;
    int64_t end = 0;

    int64_t length() const { return end - start; }
    bool contains(const Range& other) const { return start <= other.start && other.end <= end; }
    bool operator==(const Range& other) const { return start == other.start && end == other.end; }
};

/// A set of stream offsets, stored as maximal ranges.
class RangeSet {
  public:
    /// Returns the parts of `range` that were not in the set before, in ascending order.
    std::vector<Range> insert(Range range);
    void eraseBelow(int64_t offset);
    std::optional<Range> rangeAt(int64_t offset) const;
    const std::map<int64_t, int64_t>& endsByStart() const { return endByStart; }
    bool empty() const { return endByStart.empty(); }

  private:
    std::map<int64_t, int64_t> endByStart;
};

} // namespace tunnelsim::protocol
