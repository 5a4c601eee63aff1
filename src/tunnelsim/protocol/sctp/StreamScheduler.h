#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace tunnelsim::protocol {

/// What a scheduler knows of a message.
struct QueuedMessage {
    /// Counts the association's messages in the order in which they were written.
    uint64_t number = 0;
    int stream = 0;
    int64_t bytes = 0;
    /// 0 is the most important.
    int priority = 0;
    double weight = 1;
};

/// The first message of each stream that has one, by stream.
using StreamHeads = std::map<int, QueuedMessage>;

/// Decides which stream's message goes into an SCTP packet next (Seggelmann, section 8.2.3). The fragments of a message
/// have consecutive TSNs, so it is asked only between messages. With interleaving, each fragment is a message to it.
class StreamScheduler {
  public:
    virtual ~StreamScheduler() = default;

    /// A stream in `heads`, which is never empty. It may be asked many times before a message fits.
    /// If the packet already has data, no value ends the packet.
    virtual std::optional<int> choose(const StreamHeads& heads, bool startsPacket) const = 0;

    /// The message has become the first of its stream. The one before it may have expired without onStarted().
    virtual void onWaiting(const QueuedMessage& /*message*/) {}
    /// Its first fragment has been sent.
    virtual void onStarted(const QueuedMessage& /*message*/) {}

    /// Whether to give up a partly sent message for a waiting one. It is sent again from its start.
    virtual bool preempts(const QueuedMessage& /*waiting*/, const QueuedMessage& /*sending*/) const { return false; }
    /// Whether part of the send buffer is kept for priority 0.
    virtual bool reservesBuffer() const { return false; }
};

/// The stream whose message has the least `key(message)`; of equals, the lowest.
template <typename Key> int streamWithLeast(const StreamHeads& heads, Key key)
{
    const auto less = [&](const auto& a, const auto& b) { return key(a.second) < key(b.second); };
    return std::min_element(heads.begin(), heads.end(), less)->first;
}

using SchedulerFactory = std::function<std::unique_ptr<StreamScheduler>()>;
std::map<std::string, SchedulerFactory>& schedulersByName();

/// A static object of this type makes a scheduler available under a name.
template <typename Scheduler> struct RegisterScheduler {
    explicit RegisterScheduler(const char *name)
    {
        schedulersByName()[name] = [] { return std::make_unique<Scheduler>(); };
    }
};

/// Throws std::invalid_argument with the names that exist.
std::unique_ptr<StreamScheduler> makeScheduler(const std::string& name);

} // namespace tunnelsim::protocol
