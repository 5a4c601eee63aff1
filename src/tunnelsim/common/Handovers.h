#pragma once

#include "tunnelsim/common/Inet.h"

#include <optional>
#include <vector>

namespace tunnelsim {

/// Whether someone looks at each hop of a packet: in Qtenv, a log, an event log or a fingerprint. Packets then pass
/// every module, and each step is an event.
class HopWatch {
  public:
    /// Cmdenv switches its log only when the run starts, so this is for use during events.
    bool areShown() { return answer ? *answer : answer.emplace(ask()); }

  private:
    static bool ask();

    std::optional<bool> answer;
};

/// Packets that a host's modules pass to each other in no time. They are handled at the end of the event that sent
/// them, in the order that events of their own would have had.
class Handovers {
  public:
    /// Whether the present event ends with handovers. Its packets may then take the other shortcuts too.
    static bool areInUse() { return isCollecting; }
    /// Returns false if the message needs an event, because another one of this instant has to come first.
    static bool add(cMessage *message, int receiverId, int gateId);

  private:
    template <typename Base> friend class WithHandovers;

    struct Collecting {
        Collecting() { isCollecting = true; }
        Collecting(const Collecting&) = delete;
        Collecting& operator=(const Collecting&) = delete;
        ~Collecting();
    };

    static void handleAll();

    static inline bool isCollecting = false;
    static inline std::vector<cMessage *> waiting;
};

/// A module whose events include the handovers that follow from them.
template <typename Base> class WithHandovers : public Base {
  protected:
    // Unlike handleMessage(), which a subclass may call in the middle of its own work, this ends with the event.
    void doMessageEvent(cMessage *message) override
    {
        if (Handovers::areInUse() || hops.areShown())
            Base::doMessageEvent(message);
        else {
            const Handovers::Collecting collecting;
            Base::doMessageEvent(message);
            Handovers::handleAll();
        }
    }

  private:
    HopWatch hops;
};

} // namespace tunnelsim
