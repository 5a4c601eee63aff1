#pragma once

#include "tunnelsim/contract/SenderState.h"

#include <functional>
#include <optional>

namespace tunnelsim {

class Ledger;

/// Something that a run was asked to do, such as a transfer, a series of pings or bringing a tunnel up. Its module
/// reports each step, and the ledger decides from them when the run is over and whether it did what was asked.
class Load {
  public:
    /// `hasEnd` is false for one that goes on for as long as the run does.
    Load(Ledger& ledger, const cModule& module, bool hasEnd);
    Load(const Load&) = delete;
    Load& operator=(const Load&) = delete;
    virtual ~Load() = default;

    virtual void onStarted();
    void onOpened();
    void onProgress();
    void onDone() { isDone = true; }
    /// An empty reason is an orderly close, as in IConnection::IListener::onClosed().
    virtual void onFailed(const std::string& reason);

    virtual bool isOver() const { return isDone || failedAt; }
    /// Whether a run that ended now would cut it short.
    virtual bool isUnfinished() const;

    const cModule& module;
    /// The far end, once data has reached it.
    const cModule *receiver = nullptr;
    bool hasEnd;
    /// Whether the run fails if this never begins or is cut short.
    bool isRequired;
    /// False for what prepares the traffic, such as a tunnel's handshake.
    bool isTraffic = true;

    /// How the connection that sends its data fares. It is empty if nobody can tell.
    std::function<SenderState()> senderState;

    std::optional<simtime_t> startedAt;
    std::optional<simtime_t> openedAt;
    std::optional<simtime_t> failedAt;
    simtime_t lastProgressAt;
    std::string failure;
    /// Whether a link lost a frame between its start and its failure.
    bool failedUnderLoss = false;

  protected:
    Ledger& ledger;
    bool isDone = false;
};

} // namespace tunnelsim
