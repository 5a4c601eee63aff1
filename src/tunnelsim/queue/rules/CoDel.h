#pragma once

#include "tunnelsim/protocol/Time.h"

#include <cstdint>
#include <optional>

namespace tunnelsim::protocol {

/// Controlled delay (RFC 8289): which of a queue's packets tell their sender to slow down.
class CoDel {
  public:
    struct Settings {
        Duration target = std::chrono::milliseconds(5);
        Duration interval = std::chrono::milliseconds(100);
    };

    explicit CoDel(const Settings& settings) : settings(settings) {}

    /// Whether the packet that leaves now is to be dropped or marked. `hasBacklog` says that more than one full packet
    /// stays behind it.
    bool signalsWith(Time now, Duration waited, bool hasBacklog);
    void onEmpty();
    /// The queue has overflowed, which shows that the signals came too seldom.
    void onOverflow(int packets) { count += packets; }

  private:
    bool hasLongBeenAbove(Time now, Duration waited, bool hasBacklog);
    Duration spacing() const;

    Settings settings;
    std::optional<Time> aboveSince;
    bool isSignalling = false;
    Time nextSignalAt{};
    int64_t count = 0;
    int64_t countAtStart = 0;
};

} // namespace tunnelsim::protocol
