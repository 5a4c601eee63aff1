#pragma once

#include <array>
#include <cstdint>

namespace tunnelsim::protocol {

/// The highest value of the latest rounds, by Kathleen Nichols's estimate. Beside the record it keeps two successors,
/// from at least a quarter and a half of the span later, to take over when it grows too old.
class RecentMaximum {
  public:
    explicit RecentMaximum(int64_t span) : span(span) {}

    double value() const { return ranks[0].value; }

    void add(int64_t round, double value)
    {
        const Entry entry{round, value};
        auto& [record, second, third] = ranks;
        if (round - third.round > span)
            ranks.fill(entry);
        for (Entry& rank : ranks)
            rank = value >= rank.value ? entry : rank;

        const int64_t age = round - record.round;
        if (age > span)
            while (round - record.round > span)
                ranks = {second, third, entry};
        else if (second.round == record.round && age > span / 4)
            second = third = entry;
        else if (third.round == second.round && age > span / 2)
            third = entry;
    }

  private:
    struct Entry {
        int64_t round = 0;
        double value = 0;
    };

    int64_t span;
    std::array<Entry, 3> ranks{};
};

} // namespace tunnelsim::protocol
