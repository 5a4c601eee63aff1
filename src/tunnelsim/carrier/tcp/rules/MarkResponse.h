#pragma once

#include "tunnelsim/carrier/tcp/rules/Recovery.h"

#include <utility>

namespace tunnelsim::protocol {

/// The sender's half of ECN (RFC 3168, section 6.1.2), as Linux's state CWR. An echoed mark starts a reduction of the
/// window that repairs nothing. A window of data causes one reduction at most, whether by marks or by losses.
class MarkResponse {
  public:
    /// Before loss detection: says whether this ACK ends the reduction.
    bool review(const Ack& ack);
    /// After loss detection: starts a reduction if that ACK asks for one, and says whether it did.
    bool startIfNeeded(int64_t sent, Recovery::Phase phase);
    /// A recovery from a loss starts, and takes the place of a reduction that is going on.
    void onRecoveryStarted();
    /// A recovery that has met a mark was not needless, even if nothing was lost, so it keeps its window.
    Recovery::Outcome overrule(Recovery::Outcome outcome, Recovery::Phase phaseBefore);

    /// Where the window of data ends that a reduction is answering for, while there is one.
    std::optional<int64_t> reductionEnd() const { return end; }
    /// Whether the next segment of new data has the flag CWR, which stops the peer's echo.
    bool takeAnnouncement() { return std::exchange(owesAnnouncement, false); }

  private:
    std::optional<int64_t> end;
    bool isEchoed = false;
    bool recoveryMetMark = false;
    bool owesAnnouncement = false;
};

} // namespace tunnelsim::protocol
