#include "tunnelsim/carrier/dccp/rules/AckVector.h"

namespace tunnelsim::protocol::dccp {

namespace {
constexpr uint8_t MISSING = 0xc0;
constexpr int64_t LONGEST_RUN = 64;
/// Two full options, as on Linux.
constexpr size_t MOST_CELLS = 506;
} // namespace

void AckVector::onReceived(int64_t number)
{
    if (!span)
        span = {number, number};
    if (number < span->start)
        return;
    span->end = std::max(span->end, number + 1);
    received.insert({number, number + 1});
}

wire::Bytes AckVector::cells() const
{
    wire::Bytes cells;
    if (!span)
        return cells;
    int64_t end = span->end;
    const auto reportDownTo = [&](int64_t start, uint8_t state) {
        // Linux keeps a cell for each packet of a short gap, in case it is only late.
        const int64_t longest = state == MISSING && end - start < LONGEST_RUN - 1 ? 1 : LONGEST_RUN;
        while (end > start && cells.size() < MOST_CELLS) {
            const int64_t run = std::min(end - start, longest);
            cells.push_back(static_cast<uint8_t>(state | (run - 1)));
            end -= run;
        }
    };
    for (auto run = received.endsByStart().rbegin(); run != received.endsByStart().rend(); ++run) {
        reportDownTo(run->second, MISSING);
        reportDownTo(std::max(run->first, span->start), 0);
    }
    reportDownTo(span->start, MISSING);
    return cells;
}

void AckVector::onSentIn(int64_t number)
{
    if (span)
        reports.push_back({number, span->end});
}

void AckVector::onAcknowledged(int64_t number)
{
    for (; span && !reports.empty() && reports.front().sentIn <= number; reports.pop_front())
        if (reports.front().sentIn == number) {
            span->start = std::max(span->start, reports.front().end);
            received.eraseBelow(span->start);
        }
}

std::vector<Range> receivedIn(const wire::Bytes& cells, int64_t acknowledged)
{
    std::vector<Range> runs;
    int64_t end = acknowledged + 1;
    for (const uint8_t cell : cells) {
        const int64_t start = end - (cell & ~MISSING) - 1;
        if ((cell & MISSING) != MISSING)
            runs.push_back({start, end});
        end = start;
    }
    return runs;
}

} // namespace tunnelsim::protocol::dccp
