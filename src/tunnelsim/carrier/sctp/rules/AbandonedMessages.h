#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>

namespace tunnelsim::protocol {

/// A stream, and whether its ordered or its unordered messages are meant.
using Lane = std::pair<int, bool>;

/// The content of a FORWARD-TSN chunk (RFC 3758, section 3.2).
struct ForwardTsn {
    int64_t newCumulativeTsn = 0;
    /// The last skipped sequence number of each stream that loses ordered messages.
    std::map<int, uint16_t> lastSsnByStream;
    /// Only in an I-FORWARD-TSN, which names unordered messages too (RFC 8260, section 2.3.1).
    std::map<Lane, uint32_t> lastIdByLane{};
};

/// The messages that a sender has given up and that the receiver still waits for.
class AbandonedMessages {
  public:
    /// One whose fragments lie between those of others is added in runs of consecutive TSNs.
    struct Message {
        int64_t firstTsn = 0;
        int64_t lastTsn = 0;
        int stream = 0;
        /// None if it is unordered.
        std::optional<uint16_t> ssn;
        /// With interleaving.
        std::optional<uint32_t> id{};
    };

    void add(const Message& message) { byLastTsn[message.lastTsn] = message; }
    bool empty() const { return byLastTsn.empty(); }

    /// Returns whether that settled any.
    bool onCumulativeAck(int64_t tsn)
    {
        const size_t before = byLastTsn.size();
        byLastTsn.erase(byLastTsn.begin(), byLastTsn.upper_bound(tsn));
        return byLastTsn.size() < before;
    }

    /// Skips the abandoned messages up to the first chunk that the receiver still needs. RFC 3758, section 3.5, C2,
    /// also stops at a chunk that has arrived, and so clears one gap in a round trip however fast new ones open.
    std::optional<ForwardTsn> forwardFrom(int64_t cumulativeTsn, const std::function<bool(int64_t)>& hasArrived) const
    {
        ForwardTsn forward{cumulativeTsn, {}};
        for (const auto& [lastTsn, message] : byLastTsn) {
            int64_t needed = forward.newCumulativeTsn + 1;
            while (needed < message.firstTsn && hasArrived(needed))
                needed++;
            if (needed < message.firstTsn)
                break;
            forward.newCumulativeTsn = std::max(forward.newCumulativeTsn, lastTsn);
            if (message.ssn)
                forward.lastSsnByStream[message.stream] = *message.ssn;
            if (message.id)
                forward.lastIdByLane[{message.stream, message.ssn.has_value()}] = *message.id;
        }
        return forward.newCumulativeTsn > cumulativeTsn ? std::optional(forward) : std::nullopt;
    }

  private:
    std::map<int64_t, Message> byLastTsn;
};

} // namespace tunnelsim::protocol
