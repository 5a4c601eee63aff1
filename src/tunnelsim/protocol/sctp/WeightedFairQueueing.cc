#include "tunnelsim/protocol/sctp/StreamScheduler.h"

namespace tunnelsim::protocol {
namespace {

/// Shares the bytes among the busy streams in proportion to their weights, by self-clocked finish times.
class WeightedFairQueueing : public StreamScheduler {
  public:
    void onWaiting(const QueuedMessage& message) override
    {
        finish[message.stream] = clock + static_cast<double>(message.bytes) / message.weight;
    }

    std::optional<int> choose(const StreamHeads& heads, bool /*startsPacket*/) const override
    {
        return streamWithLeast(heads, [this](const QueuedMessage& message) { return finish.at(message.stream); });
    }

    void onStarted(const QueuedMessage& message) override { clock = finish.at(message.stream); }

  private:
    double clock = 0;
    std::map<int, double> finish;
};

const RegisterScheduler<WeightedFairQueueing> WEIGHTED_FAIR("weighted_fair");

} // namespace
} // namespace tunnelsim::protocol
