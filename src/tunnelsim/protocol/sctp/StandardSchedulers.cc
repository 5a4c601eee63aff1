// The six schedulers of Seggelmann, sections 8.2.3.1 to 8.2.3.6.

#include "tunnelsim/protocol/sctp/StreamScheduler.h"

#include <tuple>

namespace tunnelsim::protocol {
namespace {

class FirstComeFirstServed : public StreamScheduler {
  public:
    std::optional<int> choose(const StreamHeads& heads, bool /*startsPacket*/) const override
    {
        return streamWithLeast(heads, [](const QueuedMessage& message) { return message.number; });
    }
};

class RoundRobin : public StreamScheduler {
  public:
    std::optional<int> choose(const StreamHeads& heads, bool /*startsPacket*/) const override
    {
        const auto next = heads.upper_bound(lastStream);
        return (next == heads.end() ? heads.begin() : next)->first;
    }
    void onStarted(const QueuedMessage& message) override { lastStream = message.stream; }

  protected:
    int lastStream = -1;
};

/// Round-robin by packets, so that a lost packet blocks one stream only.
class PerPacket : public RoundRobin {
  public:
    std::optional<int> choose(const StreamHeads& heads, bool startsPacket) const override
    {
        if (startsPacket)
            return RoundRobin::choose(heads, startsPacket);
        return heads.count(lastStream) > 0 ? std::optional(lastStream) : std::nullopt;
    }
};

/// Strict priority, with a round-robin within each.
class Priority : public StreamScheduler {
  public:
    std::optional<int> choose(const StreamHeads& heads, bool /*startsPacket*/) const override
    {
        return streamWithLeast(heads, [this](const QueuedMessage& message) {
            const auto last = lastStreamByPriority.find(message.priority);
            const bool hadItsTurn = last != lastStreamByPriority.end() && message.stream <= last->second;
            return std::tuple(message.priority, hadItsTurn);
        });
    }
    void onStarted(const QueuedMessage& message) override { lastStreamByPriority[message.priority] = message.stream; }
    bool reservesBuffer() const override { return true; }

  private:
    std::map<int, int> lastStreamByPriority;
};

class Preemptive : public Priority {
  public:
    bool preempts(const QueuedMessage& waiting, const QueuedMessage& sending) const override
    {
        return waiting.priority < sending.priority;
    }
};

const RegisterScheduler<FirstComeFirstServed> FCFS("fcfs");
const RegisterScheduler<RoundRobin> ROUND_ROBIN("round_robin");
const RegisterScheduler<PerPacket> PER_PACKET("per_packet");
const RegisterScheduler<Priority> PRIORITY("priority");
const RegisterScheduler<Preemptive> PREEMPTIVE("preemptive");

} // namespace
} // namespace tunnelsim::protocol
