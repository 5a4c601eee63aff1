#pragma once

#include "tunnelsim/carrier/tcp/rules/TcpSettings.h"

namespace tunnelsim::protocol {

/// Asks a silent peer whether it is still there (RFC 1122, section 4.2.3.6), with Linux's timer.
class KeepAlive {
  public:
    enum class Action { Wait, Probe, GiveUp };

    KeepAlive(Time now, const TcpSettings& settings);

    /// An acceptable segment has arrived. The peer's own probes are not among those.
    void onHeard(Time now);
    /// While the connection `isSending`, its retransmissions and window probes watch the peer instead.
    Action onDeadline(Time now, bool isSending);
    Time deadline() const { return dueAt; }

  private:
    void waitFor(Time now, Duration delay);

    TcpSettings settings;
    Time heardAt;
    Time dueAt{};
    int unansweredProbes = 0;
};

} // namespace tunnelsim::protocol
