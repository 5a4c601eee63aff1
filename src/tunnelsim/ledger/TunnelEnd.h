#pragma once

#include "tunnelsim/ledger/Load.h"

namespace tunnelsim {

/// One end of a tunnel or of an SSH session that forwards ports. Its load is to come up.
class TunnelEnd : public Load, private cListener {
  public:
    struct Queue {
        int64_t bytes = 0;
        /// Its reader is taking the time that it was given for a packet.
        bool isReaderBusy = false;
    };

    /// `payload` has a `role`, and its siblings are the `security` and the `carrier` that it uses.
    TunnelEnd(Ledger& ledger, const cModule& payload, bool forwardsPorts);

    bool isOver() const override { return !isClient || openedAt || failedAt; }
    /// As onOpened(), each time.
    void onUp();
    void onQueueDrop();

    const bool isClient;
    const bool forwardsPorts;
    /// 1 is the outermost, and 0 is none of a TunnelHost's.
    int layer = 0;
    int clientIndex = 0;
    /// Empty if it has none.
    std::function<Queue()> queue;

    /// Whether its host has routed a packet into it while it was down.
    bool wasMissed = false;
    /// A carrier of datagrams has none.
    std::optional<int64_t> retransmissions;
    std::optional<int64_t> timeouts;
    int64_t queueDrops = 0;
    /// Packets that its security layer dropped, for want of window.
    int64_t windowDrops = 0;
    int reconnects = 0;
    /// Of the SSH packets with data that this end has received.
    int64_t packets = 0;
    int64_t delayedPackets = 0;

  private:
    void receiveSignal(cComponent *source, simsignal_t signal, bool value, cObject *details) override;
    using cListener::receiveSignal;
};

} // namespace tunnelsim
