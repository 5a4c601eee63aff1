#include "tunnelsim/protocol/sctp/StreamScheduler.h"

namespace tunnelsim::protocol {
namespace {

/// Sends the message that a byte-by-byte round-robin would finish first, in which a stream may have a share by its
/// weight. A stream counts from when it begins to wait, so an idle one gains no credit.
template <bool usesWeights> class FairQueueing : public StreamScheduler {
  public:
    // A stream keeps its place when its first message expires.
    void onWaiting(const QueuedMessage& message) override
    {
        const double since = waitingSince.try_emplace(message.stream, clock).first->second;
        const double length = static_cast<double>(message.bytes) / (usesWeights ? message.weight : 1);
        finish[message.stream] = std::max(clock, since + length);
    }

    std::optional<int> choose(const StreamHeads& heads, bool /*startsPacket*/) const override
    {
        return streamWithLeast(heads, [this](const QueuedMessage& message) { return finish.at(message.stream); });
    }

    void onStarted(const QueuedMessage& message) override
    {
        clock = finish.at(message.stream);
        waitingSince.erase(message.stream);
    }

  private:
    double clock = 0;
    std::map<int, double> waitingSince;
    std::map<int, double> finish;
};

const RegisterScheduler<FairQueueing<false>> FAIR_BANDWIDTH("fair_bandwidth");
const RegisterScheduler<FairQueueing<true>> WEIGHTED_FAIR("weighted_fair");

} // namespace
} // namespace tunnelsim::protocol
