#pragma once

#include "tunnelsim/common/Inet.h"
#include "tunnelsim/ledger/rules/Playout.h"

#include <map>
#include <optional>

namespace tunnelsim {

/// The messages that are under way in one direction.
class UnderWay {
  public:
    void onSent(simtime_t dueAt) { missing[dueAt]++; }

    void onArrived(simtime_t dueAt)
    {
        latestArrived = std::max(latestArrived, dueAt);
        longestDelay = std::max(longestDelay, simTime() - dueAt);
        if (const auto found = missing.find(dueAt); found != missing.end() && --found->second == 0)
            missing.erase(found);
    }

    /// Those that are missing although a later one has arrived, or the slowest would have by `time`.
    int64_t overdueAt(simtime_t time, simtime_t dueFrom) const
    {
        int64_t overdue = 0;
        for (const auto& [dueAt, count] : missing)
            overdue += dueAt >= dueFrom && (dueAt < latestArrived || time - dueAt > longestDelay) ? count : 0;
        return overdue;
    }

  private:
    std::map<simtime_t, int64_t> missing;
    simtime_t latestArrived;
    simtime_t longestDelay;
};

/// The messages of one flow, each known by the time at which it was due.
class Messages {
  public:
    void onWritten(simtime_t dueAt)
    {
        firstDueAt = written++ == 0 ? dueAt : firstDueAt;
        lastDueAt = dueAt;
        outward.onSent(dueAt);
    }

    void measureDelay(simtime_t dueAt) { measured.push_back({dueAt.dbl(), (simTime() - dueAt).dbl()}); }

    int64_t count() const { return written; }

    /// When the next would have been due. Without that last gap, n messages would take the time of n - 1.
    simtime_t scheduleEnd() const
    {
        return written > 1 ? lastDueAt + (lastDueAt - firstDueAt) / (written - 1) : lastDueAt;
    }

    std::optional<double> meanDelay() const;
    /// The least delay that this share of the messages did not exceed.
    std::optional<double> delayQuantile(double share) const;
    /// The mean difference in delay from one arrival to the next, which is what RFC 3550's jitter estimates.
    std::optional<double> jitter() const;
    /// Of the messages that were due from then on, as the packets of a call.
    std::optional<voice::Quality> quality(const voice::Stream& stream, simtime_t from) const;

    UnderWay outward;
    UnderWay echoes;

  private:
    int64_t written = 0;
    simtime_t firstDueAt;
    simtime_t lastDueAt;
    std::vector<voice::Arrival> measured;
};

} // namespace tunnelsim
