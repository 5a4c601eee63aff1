#include "tunnelsim/congestion/HyStart.h"
#include "tunnelsim/congestion/LossBasedController.h"

#include <cmath>

namespace tunnelsim::protocol {

namespace {

using namespace std::chrono_literals;

/// The window's course from one loss to the next: a cubic that levels off at the window of the last loss, or Reno's
/// line if that is higher (RFC 9438, section 4).
class Epoch {
  public:
    Epoch(Time now, int window, int lastPeak)
        : start(now), plateau(std::max(window, lastPeak)), secondsToPlateau(std::cbrt((plateau - window) / STEEPNESS)),
          renoWindow(window)
    {
    }

    Duration age(Time now) const { return now - start; }
    /// A pause says nothing about the path, so the course stands still during it.
    void skip(Duration pause, Time now) { start = std::min(start + pause, now); }
    void onDelivered(int packets) { renoCredit += packets; }

    /// How many packets must arrive for each that the window gains, if it is to be on the cubic at `then`.
    int costOnCubic(Time then, int window) const
    {
        const double rise = STEEPNESS * std::pow(inSeconds(then - start) - secondsToPlateau, 3);
        const int gap = plateau + static_cast<int>(std::min(rise, 1e9)) - window;
        return gap > 0 ? window / gap : 100 * window;
    }

    /// The same for keeping up with Reno. It has no value while the window is ahead.
    std::optional<int> costOnRenoLine(int window)
    {
        // With its smaller decrease, CUBIC matches Reno's rate by gaining 8 packets in 15 round trips.
        for (const int cost = window * 15 / 8; renoCredit > cost; renoCredit -= cost)
            renoWindow++;
        return renoWindow > window ? std::optional(window / (renoWindow - window)) : std::nullopt;
    }

  private:
    /// Packets per cubed second.
    static constexpr double STEEPNESS = 0.4;

    Time start;
    int plateau;
    double secondsToPlateau;
    int renoWindow;
    int renoCredit = 0;
};

/// CUBIC as in Linux 6.12. It ends slow start by HyStart, not by RFC 9406's HyStart++, and counts in whole packets.
class Cubic : public LossBasedController {
  public:
    explicit Cubic(const ControllerSetup& setup) : LossBasedController(setup), hyStart(setup.now, 0) {}

    void onSent(const SenderState& sender, int64_t bytes) override
    {
        if (epoch && sender.inFlightBytes <= bytes)
            epoch->skip(sender.now - lastSentAt, sender.now);
        lastSentAt = sender.now;
        LossBasedController::onSent(sender, bytes);
    }

    void onAck(const SenderState& sender, const AckReport& ack) override
    {
        // Linux distrusts the round trips of an epoch's first second.
        if (ack.rtt && !(epoch && epoch->age(sender.now) < 1s)) {
            minRtt = std::min(minRtt.value_or(*ack.rtt), *ack.rtt);
            if (isInSlowStart() && hyStart.findsPathFull(sender, windowPackets(), *ack.rtt, *minRtt))
                leaveSlowStart();
        }
        LossBasedController::onAck(sender, ack);
    }

    void onTimeout(const SenderState& sender, bool isNewCongestion) override
    {
        LossBasedController::onTimeout(sender, isNewCongestion);
        epoch.reset();
        minRtt.reset();
        lastPeak = pricedWindow = 0;
        hyStart = HyStart(sender.now, sender.sentUpTo);
    }

  protected:
    int thresholdAfterCongestion(const SenderState& /*sender*/, int packets) override
    {
        constexpr double DECREASE = 717.0 / 1024;
        epoch.reset();
        // A loss below the last peak suggests a new flow, so this one aims lower and makes room.
        lastPeak = packets < lastPeak ? static_cast<int>(packets * (1 + DECREASE) / 2) : packets;
        return std::max(static_cast<int>(packets * DECREASE), 2);
    }

    int growth(const SenderState& sender, int packets, int delivered) override
    {
        constexpr Duration PRICE_HOLDS_FOR = 30ms;
        const bool isPriceStale = packets != pricedWindow || sender.now - pricedAt > PRICE_HOLDS_FOR;
        if (!epoch && isPriceStale)
            epoch.emplace(sender.now, packets, lastPeak);
        if (epoch)
            epoch->onDelivered(delivered);
        if (epoch && isPriceStale) {
            cost = priceOfAPacket(*epoch, sender.now, packets);
            pricedWindow = packets;
            pricedAt = sender.now;
        }
        return onePacketFor(cost, delivered);
    }

  private:
    int priceOfAPacket(Epoch& course, Time now, int window) const
    {
        int price = course.costOnCubic(now + minRtt.value_or(Duration{}), window);
        if (lastPeak == 0) // With no loss to go by, the window gains at least 5% in each round trip.
            price = std::min(price, 20);
        price = std::min(price, course.costOnRenoLine(window).value_or(price));
        return std::max(price, 2);
    }

    HyStart hyStart;
    std::optional<Epoch> epoch;
    std::optional<Duration> minRtt;
    int lastPeak = 0;
    Time lastSentAt{};

    int cost = 2;
    int pricedWindow = 0;
    Time pricedAt{};
};

const RegisterController<Cubic> CUBIC("cubic");

} // namespace

} // namespace tunnelsim::protocol
