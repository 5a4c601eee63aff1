#include "tunnelsim/net/rules/TraceFile.h"

#include "tunnelsim/net/rules/Table.h"

#include <algorithm>
#include <functional>
#include <regex>

namespace tunnelsim::protocol {

namespace {

constexpr double LATEST_SECONDS = 1e6;

struct Column {
    const char *name;
    /// Matches the other names under which people give it.
    const char *nearMisses;
    double most;
    double scale;
    std::optional<Steps> LinkTrace::*steps;
};

constexpr Column COLUMNS[] = {
    {"rate_mbps", "^rate|bps|bit|bandwidth|throughput|capacity", 1e9, 1e6, &LinkTrace::bitsPerSecond},
    {"delay_ms", "delay|latency|rtt|owd", 1e6, 1e-3, &LinkTrace::delaySeconds},
    {"loss_pct", "loss|plr", 100, 1e-2, &LinkTrace::lossRate}};

Time timeAfter(double seconds)
{
    return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

LinkTrace fromMilliseconds(const std::vector<TextLine>& lines)
{
    std::vector<Time> times;
    for (const TextLine& line : lines) {
        if (line.text.find_first_not_of("0123456789") != std::string::npos || line.text.size() > 9)
            line.refuse("has \"" + line.text + "\", but a file without the heading time_s is a Mahimahi trace, " +
                        "which has a whole number of milliseconds on each line");
        times.emplace_back(std::chrono::milliseconds(std::stoi(line.text)));
        if (times.size() > 1 && times.back() < times[times.size() - 2])
            line.refuse("has an earlier time than the line before it");
    }
    if (times.back() == Time{})
        lines.back().refuse("ends the trace at 0 ms, so it would repeat without end");
    LinkTrace trace;
    trace.opportunities.emplace(std::move(times));
    return trace;
}

// Other columns may hold anything, but one that is meant to be ours must not be passed over.
void refuseNearMisses(const Table& table)
{
    for (const std::string& name : table.names())
        for (const Column& column : COLUMNS)
            if (!table.has(column.name) && std::regex_search(name, std::regex(column.nearMisses)))
                table.heading().refuse("has the column " + name + ". Give it as " + column.name +
                                       " and in that unit, or delete it");
}

std::vector<Time> timesOf(const Table& table)
{
    std::vector<Time> times;
    for (const Table::Row& row : table.rows()) {
        const std::optional<double> seconds = table.number(row, "time_s", LATEST_SECONDS);
        if (!seconds)
            row.line.refuse("has no time_s");
        // A log's first row stands for the time before it, and a list of changes for the time after it.
        if (times.empty() && *seconds > 0)
            row.line.refuse(
                "is the first row, so its time_s must be 0. Subtract its time from all, or add a row for 0");
        if (!times.empty() && timeAfter(*seconds) <= times.back())
            row.line.refuse("has a time_s that is not after that of the row before it");
        times.push_back(timeAfter(*seconds));
    }
    return times;
}

// The last row lasts as long as the one before it, as in a series of samples. A single row lasts.
Duration periodOf(const std::vector<Time>& times)
{
    return times.size() == 1 ? timeAfter(100 * LATEST_SECONDS) : 2 * times.back() - times[times.size() - 2];
}

LinkTrace fromTable(const Table& table)
{
    refuseNearMisses(table);
    if (table.rows().empty())
        table.heading().refuse("has the heading, but no row follows");
    const std::vector<Time> times = timesOf(table);
    const Duration period = periodOf(times);
    LinkTrace trace;
    for (const Column& column : COLUMNS) {
        std::vector<Steps::Step> steps;
        for (size_t index = 0; index < times.size(); index++)
            if (const std::optional<double> value = table.number(table.rows()[index], column.name, column.most))
                steps.push_back({times[index], *value * column.scale});
        if (steps.empty())
            continue;
        const bool passesNothing = steps.front().from == Time{} &&
                                   std::all_of(steps.begin(), steps.end(), [](auto step) { return step.value < 1; });
        if (column.steps == &LinkTrace::bitsPerSecond && passesNothing)
            table.heading().refuse("has the column rate_mbps, which is 0 in every row");
        (trace.*column.steps).emplace(std::move(steps), period);
    }
    if (!trace.bitsPerSecond && !trace.delaySeconds && !trace.lossRate)
        table.heading().refuse("needs one of the columns rate_mbps, delay_ms and loss_pct, with a value in it");
    return trace;
}

} // namespace

LinkTrace readTrace(std::istream& file)
{
    std::vector<TextLine> lines = readLines(file);
    if (const std::optional<Table> table = Table::under("time_s", lines))
        return fromTable(*table);
    lines.erase(std::remove_if(lines.begin(), lines.end(), std::mem_fn(&TextLine::isComment)), lines.end());
    if (lines.empty())
        throw std::invalid_argument("the file is empty");
    return fromMilliseconds(lines);
}

} // namespace tunnelsim::protocol
