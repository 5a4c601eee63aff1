#include "tunnelsim/congestion/LossBasedController.h"
#include "tunnelsim/congestion/Pacer.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

using namespace std::chrono_literals;

constexpr int64_t PACKET = 1000;

ControllerSetup setupWith(int packets)
{
    return {0s, PACKET, packets * PACKET, 100ms, Reduction::Proportional};
}

SenderState senderAt(Time now, int inFlight = 0, int64_t acknowledged = 0, int64_t sent = 0)
{
    return {now, inFlight * PACKET, 100ms, 100ms, 1s, acknowledged, sent};
}

void fillWindow(CongestionController& controller)
{
    controller.onBurstEnded(senderAt(0s), {controller.window(), true, false});
}

void deliver(CongestionController& controller, int64_t bytes, int inFlight = 0)
{
    controller.onAck(senderAt(0s, inFlight), {bytes, 0, true, 100ms, std::nullopt});
}

/// Reno in slow start, which has filled its window of so many packets.
std::unique_ptr<CongestionController> renoAt(int packets)
{
    auto reno = controllerNamed("reno")(setupWith(10));
    fillWindow(*reno);
    deliver(*reno, (packets - 10) * PACKET);
    return reno;
}

TEST(Reno, DoublesThenAddsOnePacketPerRound)
{
    const auto reno = renoAt(20);
    EXPECT_EQ(reno->window(), 20 * PACKET);
    EXPECT_EQ(reno->slowStartThreshold(), std::nullopt);
    EXPECT_EQ(reno->pacingRate(), std::nullopt);
    reno->onCongestion(senderAt(0s, 19), CongestionSign::Loss);
    reno->onRecovered(senderAt(0s));
    deliver(*reno, 9 * PACKET);
    EXPECT_EQ(reno->window(), 10 * PACKET);
    deliver(*reno, PACKET);
    EXPECT_EQ(reno->window(), 11 * PACKET);
    reno->onUndo(senderAt(0s));
    EXPECT_EQ(reno->window(), 20 * PACKET);
    EXPECT_EQ(reno->slowStartThreshold(), std::nullopt);
}

// RFC 3168, section 5: a mark counts as a loss does, though nothing has to be sent again.
TEST(Reno, EcnMarkHalvesTheWindowOverOneRoundTrip)
{
    const auto reno = renoAt(20);
    int inFlight = 20;
    int sent = 0;
    reno->onCongestion(senderAt(0s, inFlight), CongestionSign::EcnMark);
    for (int acks = 0; acks < 20; acks++) {
        deliver(*reno, PACKET, --inFlight);
        for (; inFlight * PACKET < reno->window(); sent++)
            reno->onSent(senderAt(0s, ++inFlight), PACKET);
    }
    reno->onRecovered(senderAt(0s, inFlight));
    EXPECT_EQ(sent, 10);
    EXPECT_EQ(reno->window(), 10 * PACKET);
}

TEST(Reno, RepeatedTimeoutKeepsTheThreshold)
{
    const auto reno = renoAt(20);
    reno->onTimeout(senderAt(1s), true);
    reno->onTimeout(senderAt(3s), false);
    EXPECT_EQ(reno->window(), PACKET);
    EXPECT_EQ(reno->slowStartThreshold(), 10 * PACKET);
}

TEST(Reno, PartsOfPacketsAddUp)
{
    const auto reno = renoAt(10);
    for (int acks = 0; acks < 10; acks++)
        deliver(*reno, 300);
    EXPECT_EQ(reno->window(), 13 * PACKET);
}

TEST(Reno, KeepsItsNumberOfPacketsWhenTheyShrink)
{
    const auto reno = renoAt(20);
    reno->onPacketBytesChanged(600);
    EXPECT_EQ(reno->window(), 20 * 600);
}

TEST(Reno, UnusedWindowDoesNotGrowAndDecays)
{
    const auto reno = renoAt(100);
    reno->onBurstEnded(senderAt(0s, 20, 0, 20), {20 * PACKET, false, true});
    deliver(*reno, 20 * PACKET);
    EXPECT_EQ(reno->window(), 100 * PACKET);
    reno->onBurstEnded(senderAt(1s, 20, 20, 40), {20 * PACKET, false, true});
    EXPECT_EQ(reno->window(), 60 * PACKET);
    reno->onRestart(senderAt(9s), 1500ms);
    EXPECT_EQ(reno->window(), 30 * PACKET);
    reno->onRestart(senderAt(99s), 60s);
    EXPECT_EQ(reno->window(), 10 * PACKET);
}

TEST(Reno, UnusedWindowStaysWhileAcksArrive)
{
    const auto reno = renoAt(100);
    for (int round = 0; round < 50; round++) {
        const Time now = round * 100ms;
        reno->onBurstEnded(senderAt(now, 20, 20 * round, 20 * (round + 1)), {20 * PACKET, false, true});
        reno->onAck(senderAt(now + 100ms), {20 * PACKET, 0, true, 100ms, std::nullopt});
    }
    EXPECT_EQ(reno->window(), 100 * PACKET);
}

/// Keeps 70% of its window, adds a packet for every five, and ends slow start when the round trip has doubled.
class Gentle : public LossBasedController {
  public:
    using LossBasedController::LossBasedController;

    void onAck(const SenderState& sender, const AckReport& ack) override
    {
        if (ack.rtt >= 2 * sender.minRtt)
            leaveSlowStart();
        LossBasedController::onAck(sender, ack);
    }

  protected:
    int thresholdAfterCongestion(const SenderState& /*sender*/, int packets) override { return packets * 7 / 10; }
    int growth(const SenderState& /*sender*/, int /*packets*/, int delivered) override { return delivered / 5; }
};

const RegisterController<Gentle> GENTLE("gentle");

TEST(LossBasedController, SubclassDecidesTheEndOfSlowStartTheGrowthAndTheFall)
{
    const auto gentle = controllerNamed("gentle")(setupWith(10));
    fillWindow(*gentle);
    deliver(*gentle, 8 * PACKET);
    gentle->onAck(senderAt(0s), {10 * PACKET, 0, true, 200ms, std::nullopt});
    EXPECT_EQ(gentle->slowStartThreshold(), 18 * PACKET);
    EXPECT_EQ(gentle->window(), 20 * PACKET);
    gentle->onCongestion(senderAt(0s, 19), CongestionSign::Loss);
    gentle->onRecovered(senderAt(0s));
    EXPECT_EQ(gentle->window(), 14 * PACKET);
}

TEST(CongestionController, UnknownNameIsRefusedWithTheKnownOnes)
{
    try {
        controllerNamed("vegas");
        FAIL();
    }
    catch (const std::invalid_argument& error) {
        EXPECT_STREQ(error.what(), "must be one of bbr, cubic, gentle, reno");
    }
}

TEST(RateReduction, ProportionalSendsOnEverySecondAck)
{
    RateReduction reduction(Reduction::Proportional);
    reduction.start(20, 10);
    std::string sends;
    for (int inFlight = 17; sends.size() < 12;) {
        inFlight--;
        const int allowed = reduction.onDelivered(1, inFlight, false) - inFlight;
        sends += std::to_string(allowed);
        for (int i = 0; i < allowed; i++, inFlight++)
            reduction.onSent(1);
    }
    EXPECT_EQ(sends, "101010101010");
}

TEST(RateReduction, ProportionalSlowStartsUpToTheTargetAfterABurstLoss)
{
    RateReduction reduction(Reduction::Proportional);
    reduction.start(20, 10);
    EXPECT_EQ(reduction.onDelivered(1, 4, false), 5);
    reduction.onSent(1);
    EXPECT_EQ(reduction.onDelivered(1, 4, true), 6);
    EXPECT_EQ(reduction.onDelivered(8, 4, true), 10);
}

TEST(RateReduction, ImmediateRetransmitsOnceAndThenWaitsForHalfTheWindow)
{
    RateReduction reduction(Reduction::Immediate);
    reduction.start(20, 10);
    EXPECT_EQ(reduction.onDelivered(1, 16, false), 17);
    reduction.onSent(1);
    EXPECT_EQ(reduction.onDelivered(1, 16, false), 10);
}

TEST(DeliveryRate, AcksInABunchShowNoMoreThanTheRateOfSending)
{
    DeliveryRate rate;
    const DeliveryRate::Stamp first = rate.onSent(0ms, true);
    const DeliveryRate::Stamp second = rate.onSent(10ms, false);
    rate.onDelivered(300ms, PACKET, first);
    EXPECT_EQ(rate.takeSample(100ms).value().interval, 300ms);
    const DeliveryRate::Stamp third = rate.onSent(300ms, false);
    rate.onDelivered(400ms, PACKET, third);
    rate.onDelivered(400ms, PACKET, second);
    const RateSample sample = rate.takeSample(100ms).value();
    EXPECT_EQ(sample.deliveredBefore, PACKET);
    EXPECT_EQ(sample.bytes, 2 * PACKET);
    EXPECT_EQ(sample.interval, 300ms); // between the departures, although the ACKs were 100 ms apart
    EXPECT_FALSE(rate.takeSample(100ms));
}

TEST(DeliveryRate, AckThatComesFasterThanARoundTripGivesNoSample)
{
    DeliveryRate rate;
    rate.onDelivered(5ms, PACKET, rate.onSent(0ms, true));
    EXPECT_FALSE(rate.takeSample(100ms));
}

TEST(Pacer, EarnsHalfAGapInAPauseAndRefusesARateOfZero)
{
    Pacer pacer;
    pacer.onSent(1s, PACKET, 100000);
    EXPECT_EQ(pacer.nextDeparture(), 1005ms);
    pacer.onSent(9s, PACKET / 2, 100000);
    EXPECT_EQ(pacer.nextDeparture(), 9002500us);
    EXPECT_THROW(pacer.onSent(10s, PACKET, 0), std::invalid_argument);
}

} // namespace
} // namespace tunnelsim::protocol
