#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tunnelsim::protocol {

/// Which of the latest numbers have arrived (RFC 6347, section 4.1.2.6).
class ReplayWindow {
  public:
    explicit ReplayWindow(int size) : size(size), seen(size) {}

    bool isFresh(int64_t number) const { return number > highest || (highest - number < size && !seen[number % size]); }
    int64_t highestSeen() const { return highest; }

    /// Only for a fresh packet whose MAC is right.
    void mark(int64_t number)
    {
        for (int64_t skipped = std::max(highest + 1, number - size); skipped < number; skipped++)
            seen[skipped % size] = false;
        seen[number % size] = true;
        highest = std::max(highest, number);
    }

  private:
    int size;
    int64_t highest = -1;
    /// A ring, by number.
    std::vector<bool> seen;
};

} // namespace tunnelsim::protocol
