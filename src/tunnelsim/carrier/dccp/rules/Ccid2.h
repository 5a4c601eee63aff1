#pragma once

#include "tunnelsim/carrier/dccp/rules/AckVector.h"
#include "tunnelsim/carrier/dccp/rules/Features.h"
#include "tunnelsim/carrier/dccp/rules/TickTimeout.h"

#include <limits>

namespace tunnelsim::protocol::dccp {

struct Settings {
    /// The data that fits a packet.
    int64_t packetBytes = 0;
    /// The least that a timeout adds to the round trip.
    Duration timeoutMargin{};
};

/// The sender of TCP-like congestion control (RFC 4341). Its window counts packets of any length.
///
/// It is no CongestionController, because the CCID fixes the window's rules, and they are not Reno's: slow start adds
/// one packet for two, a loss halves the window at once and down to one packet, and the window sets two features.
class Ccid2 {
  public:
    Ccid2(Time now, const Settings& settings, Features& features);

    bool maySend() const { return pipe < cwnd; }
    void onDataSent(Time now, int64_t number);
    /// `greatestSent` counts packets without data too.
    void onAck(Time now, const Header& ack, int64_t greatestSent);
    Time deadline() const { return timeoutAt; }
    void onTimeout(Time now);

    int64_t window() const { return cwnd; }
    int64_t inFlight() const { return pipe; }
    Duration roundTrip() const { return estimator.smoothed(); }
    int64_t delivered() const { return deliveredCount; }
    int64_t lost() const { return lostCount; }
    int64_t timeouts() const { return timeoutCount; }

  private:
    struct Sent {
        int64_t number;
        int64_t tick;
        bool hasArrived = false;
    };

    /// The first of the history whose number is not below this one.
    std::deque<Sent>::iterator firstFrom(int64_t number);
    void grow(int64_t& allowance);
    void adaptFeatures();
    void findLosses(Time now);
    void shrinkUnusedWindow(Time now, int64_t to);
    void askForAckRatio(int64_t ratio);
    void keepAckRatioWithinWindow();
    void restartTimer(Time now);

    Features& features;
    TickTimeout estimator;
    const int64_t initialWindow;
    int64_t cwnd;
    int64_t ssthresh = std::numeric_limits<int64_t>::max();
    int64_t pipe = 0;
    int64_t growthCredit = 0;
    /// The data packets from the oldest whose fate is open.
    std::deque<Sent> history;
    int64_t greatestAcknowledged = 0;
    Time timeoutAt = Time::max();

    // These three are ticks.
    int64_t reducedAt;
    int64_t lastSentAt;
    int64_t validatedAt;
    int64_t usedSinceValidation = 0;

    int64_t deliveredCount = 0;
    int64_t lostCount = 0;
    int64_t timeoutCount = 0;
};

} // namespace tunnelsim::protocol::dccp
