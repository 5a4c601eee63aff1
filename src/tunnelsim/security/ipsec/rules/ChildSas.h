#pragma once

#include "tunnelsim/protocol/ReplayWindow.h"
#include "tunnelsim/protocol/Time.h"

#include <map>
#include <optional>

namespace tunnelsim::protocol::ipsec {

/// The kernel's part of one IKE SA: the pairs of child SAs that follow each other, numbered from 0.
class ChildSas {
  public:
    /// What a packet carries. Its sequence numbers start at 1 (RFC 4303, section 3.3.3).
    struct Stamp {
        int child = 0;
        uint32_t sequenceNumber = 0;
    };

    enum class Verdict { Accepted, NoKeys, Replayed };

    /// A window of 0 packets accepts any number.
    explicit ChildSas(int windowPackets) : windowPackets(windowPackets) {}

    /// -1 before the first.
    int newest() const { return children.empty() ? -1 : children.rbegin()->first; }

    /// It receives at once, and sends when no older one does.
    void add(Time now, Duration lifeTime)
    {
        const int number = newest() + 1;
        while (!children.empty() && children.begin()->second.expiresAt <= now)
            children.erase(children.begin());
        children.emplace(number, Child{later(now, lifeTime), ReplayWindow(std::max(windowPackets, 1))});
    }

    void stopSendingBefore(int child) { firstSending = std::max(firstSending, child); }

    /// Deletes this one and all before it, when the packets that are on their way have had time to arrive.
    void retire(Time now, int child)
    {
        constexpr std::chrono::seconds STRAGGLERS{5};
        stopSendingBefore(child + 1);
        for (auto old = children.begin(); old != children.upper_bound(child); ++old)
            old->second.expiresAt = std::min(old->second.expiresAt, now + STRAGGLERS);
    }

    /// No value if all have expired.
    std::optional<Stamp> protect(Time now)
    {
        for (auto child = children.lower_bound(firstSending); child != children.end(); ++child)
            if (child->second.expiresAt > now)
                return Stamp{child->first, ++child->second.sent};
        return std::nullopt;
    }

    /// RFC 4303, section 3.4.3.
    Verdict admit(Time now, const Stamp& stamp)
    {
        const auto child = children.find(stamp.child);
        if (child == children.end() || child->second.expiresAt <= now)
            return Verdict::NoKeys;
        if (windowPackets == 0)
            return Verdict::Accepted;
        if (!child->second.received.isFresh(stamp.sequenceNumber))
            return Verdict::Replayed;
        child->second.received.mark(stamp.sequenceNumber);
        return Verdict::Accepted;
    }

  private:
    struct Child {
        Time expiresAt;
        ReplayWindow received;
        uint32_t sent = 0;
    };

    int windowPackets;
    std::map<int, Child> children;
    int firstSending = 0;
};

} // namespace tunnelsim::protocol::ipsec
