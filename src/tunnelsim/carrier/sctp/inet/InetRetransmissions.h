#pragma once

#include "tunnelsim/carrier/sctp/SctpUserData.h"
#include "tunnelsim/carrier/sctp/inet/InetPaths.h"
#include "tunnelsim/carrier/sctp/rules/PathMonitor.h"

#include <functional>

namespace inet::sctp {
class SctpDataVariables;
} // namespace inet::sctp

namespace tunnelsim {

/// The chunks that INET has sent and keeps until they are acknowledged. Those that it has found lost wait for their
/// retransmission in a second queue.
class InetRetransmissions {
  public:
    /// It may forget() the message.
    using GiveUp = std::function<void(SctpMessage&)>;
    /// What an expired retransmission timer means.
    enum class Timeout { NothingOutstanding, WindowProbe, Loss };

    InetRetransmissions(TunnelSctpAssociation& association, InetPaths& paths) : association(association), paths(paths)
    {
    }

    uint32_t cumulativeAck() const;
    /// Whether the peer no longer needs the chunk, because it has arrived or is forgotten.
    bool isSettled(uint32_t tsn) const;
    /// The lowest number of a message that has a chunk here, or `limit` if that is lower.
    uint64_t oldestMessage(uint64_t limit) const;

    Timeout judgeTimeout(size_t path) const;
    /// Marks what is outstanding on the path as lost, and backs its timer off.
    void onTimeout(size_t path);
    /// Marks what is outstanding on the path as lost, though not to congestion.
    void resendAll(size_t path);
    /// A SACK has advertised this window.
    void onPeerWindow(uint32_t window);
    /// Moves the lost chunks that wait for an unusable path to another.
    void redirect(const protocol::PathMonitor& monitor);

    /// Calls the function for each message with a lost chunk that may not be retransmitted again.
    void forEachOverdue(const GiveUp& giveUp);
    /// Calls it for each whose lifetime is over while a retransmission is unacknowledged.
    void forEachResentInVain(const GiveUp& giveUp);
    /// Drops the message's chunks, and takes them out of the windows and the send buffer.
    void forget(const SctpMessage& message);

  private:
    void forget(sctp::SctpDataVariables *chunk);
    void countAsLost(const sctp::SctpDataVariables *chunk, int sign);

    TunnelSctpAssociation& association;
    InetPaths& paths;
    bool peerWindowWasClosed = false;
};

} // namespace tunnelsim
