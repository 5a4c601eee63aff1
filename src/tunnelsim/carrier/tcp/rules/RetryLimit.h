#pragma once

#include "tunnelsim/carrier/tcp/rules/TcpSettings.h"

#include <optional>

namespace tunnelsim::protocol {

/// Decides when an established connection gives up on a peer that does not answer.
class RetryLimit {
  public:
    explicit RetryLimit(const TcpSettings& settings);

    /// The time runs from the first retransmission of a recovery.
    void onRetransmitted(Time now) { startedAt = startedAt.value_or(now); }
    void onRecoveryEnded() { startedAt.reset(); }

    /// `earlierTimeouts` are those of the same segment.
    bool givesUpAtTimeout(Time now, int earlierTimeouts);
    bool givesUpAtWindowProbe(int unansweredProbes) const;

  private:
    RetryRule rule;
    int maxRetransmissions;
    Duration patience;
    std::optional<Time> startedAt;
};

/// When Linux repeats a SYN or a SYN+ACK, and when it gives up on the handshake.
class HandshakeRetries {
  public:
    enum class Segment { Syn, SynAck };

    HandshakeRetries(const TcpSettings& settings, Segment segment) : settings(settings), segment(segment) {}

    /// The deadline for an answer to the copy that leaves now.
    Time deadlineFrom(Time now) const;
    /// Returns false if the handshake gives up instead of sending another copy.
    bool onTimeout()
    {
        return timeouts++ < (segment == Segment::Syn ? SYN_RETRIES + LINEAR_TIMEOUTS : SYN_ACK_RETRIES);
    }

  private:
    // The defaults of tcp_syn_retries, tcp_syn_linear_timeouts and tcp_synack_retries.
    static constexpr int SYN_RETRIES = 6;
    static constexpr int LINEAR_TIMEOUTS = 4;
    static constexpr int SYN_ACK_RETRIES = 5;

    TcpSettings settings;
    Segment segment;
    int timeouts = 0;
};

} // namespace tunnelsim::protocol
