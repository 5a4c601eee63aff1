#include "TcpPair.h"
#include "tunnelsim/carrier/tcp/rules/MarkEcho.h"

#include <gtest/gtest.h>

namespace tunnelsim::protocol {
namespace {

using Decision = TcpSender::Decision;

/// A sender with 40 segments in flight and more to send, whose ACKs the test writes.
struct MarkedSender {
    explicit MarkedSender(const char *controller = "reno")
        : sender(now, settings(), {MSS, WINDOW, true, 100ms}, controllerNamed(controller))
    {
        sender.observe([this](Decision decision) { decisions.push_back(decision); });
        sender.write(now, 1000 * MSS);
        send();
        now += 100ms;
    }

    static TcpSettings settings()
    {
        TcpSettings settings = linuxWithExactTimers();
        settings.initialWindow = 40;
        settings.tailLossProbe = false;
        return settings;
    }

    void send()
    {
        while (const auto segment = sender.poll(now, {})) {
            retransmissions += segment->retransmission ? 1 : 0;
            if (segment->announcesReduction)
                announcedAt.push_back(segment->range.start / MSS);
        }
    }

    /// Offsets are in segments.
    void ack(int64_t upTo, bool echoesMark, std::vector<Range> blocks = {}, std::optional<TimestampTick> echo = {})
    {
        now += 1ms;
        for (Range& block : blocks)
            block = {block.start * MSS, block.end * MSS};
        sender.onAck(now, {upTo * MSS, WINDOW, blocks, echo, false, echoesMark});
        send();
    }

    void timeOut()
    {
        sender.onDeadline(now = sender.deadline().value());
        send();
    }

    int64_t threshold() const { return sender.congestion().slowStartThreshold().value_or(0) / MSS; }

    Time now = 1s;
    TcpSender sender;
    std::vector<Decision> decisions;
    std::vector<int64_t> announcedAt;
    int retransmissions = 0;
};

TEST(TcpEcn, EchoesOfOneWindowHalveItOnceAndGradually)
{
    MarkedSender tcp;
    for (int segment = 1; segment <= 20; segment++)
        tcp.ack(segment, true);
    EXPECT_EQ(tcp.sender.stream().sent(), 50 * MSS) << "one new segment for two that arrive";
    for (int segment = 21; segment <= 40; segment++)
        tcp.ack(segment, true);
    tcp.ack(41, false);
    EXPECT_EQ(tcp.decisions, (std::vector{Decision::Marked, Decision::Recovered}));
    EXPECT_EQ(tcp.sender.windowSegments(), 20);
    EXPECT_EQ(tcp.announcedAt, std::vector<int64_t>{40});
    EXPECT_EQ(tcp.retransmissions, 0);
}

TEST(TcpEcn, EchoBeyondTheAnnouncementIsANewMark)
{
    MarkedSender tcp;
    for (int segment = 1; segment <= 41; segment++)
        tcp.ack(segment, true);
    EXPECT_EQ(tcp.threshold(), 10);
    EXPECT_EQ(tcp.announcedAt.size(), 2U);
}

TEST(TcpEcn, LossInAMarkedWindowIsRepairedWithoutASecondReduction)
{
    MarkedSender tcp;
    tcp.ack(1, true);
    for (int segment = 3; segment <= 40; segment++)
        tcp.ack(1, true, {{2, segment}});
    tcp.ack(41, false);
    EXPECT_EQ(tcp.decisions, (std::vector{Decision::Marked, Decision::FastRecovery, Decision::Recovered}));
    EXPECT_EQ(tcp.retransmissions, 1);
    EXPECT_EQ(tcp.threshold(), 20);
    EXPECT_EQ(tcp.announcedAt.size(), 1U);
}

TEST(TcpEcn, MarkDuringARecoveryAddsNothingAndTheRecoveryIsAnnounced)
{
    MarkedSender tcp;
    for (int segment = 2; segment <= 40; segment++)
        tcp.ack(0, segment > 10, {{1, segment}});
    EXPECT_EQ(tcp.decisions, std::vector{Decision::FastRecovery});
    EXPECT_EQ(tcp.announcedAt.size(), 1U);
}

TEST(TcpEcn, TimeoutInAMarkedWindowKeepsTheThreshold)
{
    MarkedSender tcp;
    for (int segment = 1; segment <= 20; segment++)
        tcp.ack(segment, true);
    tcp.timeOut();
    EXPECT_EQ(tcp.sender.windowSegments(), 1);
    EXPECT_EQ(tcp.threshold(), 20);
}

TEST(TcpEcn, MarkForbidsTheUndoOfANeedlessTimeout)
{
    const auto windowAfter = [](bool echoesMark) {
        MarkedSender tcp;
        tcp.timeOut();
        tcp.ack(1, echoesMark, {}, 1000ms); // the original has arrived
        EXPECT_EQ(tcp.retransmissions, 1);
        tcp.ack(2, echoesMark, {}, 1000ms);
        return tcp.threshold();
    };
    EXPECT_GE(windowAfter(true), 2);
    EXPECT_LE(windowAfter(true), 20);
    EXPECT_EQ(windowAfter(false), 0) << "there is no threshold again";
}

/// A receiver that is past its first quick ACKs.
struct EchoingReceiver {
    EchoingReceiver()
    {
        for (int segment = 0; segment < 40; segment++)
            receive(Ecn::Ect0);
    }

    /// Returns whether the segment is acknowledged at once.
    bool receive(Ecn field, bool announcesReduction = false)
    {
        now += 1ms;
        echo.onData(field, announcesReduction, acks);
        acks.onData(now, {MSS, Arrival::InOrder}, rtt);
        const bool isDue = acks.isDue(now);
        if (isDue)
            acks.onSent(now, false);
        return isDue;
    }

    Time now{};
    RtoEstimator rtt{linuxWithExactTimers()};
    AckPolicy acks{linuxWithExactTimers()};
    MarkEcho echo;
};

TEST(TcpEcn, ReceiverEchoesFromAMarkUntilTheAnnouncement)
{
    EchoingReceiver receiver;
    EXPECT_FALSE(receiver.echo.isEchoing());
    EXPECT_TRUE(receiver.receive(Ecn::Ce));
    EXPECT_TRUE(receiver.receive(Ecn::Ect0));
    EXPECT_FALSE(receiver.receive(Ecn::Ce)) << "a further mark is no news";
    EXPECT_TRUE(receiver.receive(Ecn::Ect0));
    EXPECT_TRUE(receiver.echo.isEchoing());
    EXPECT_TRUE(receiver.receive(Ecn::Ect0, true));
    EXPECT_FALSE(receiver.echo.isEchoing());
    EXPECT_FALSE(receiver.receive(Ecn::Ect0));
}

TEST(TcpEcn, MarkedAnnouncementIsEchoed)
{
    EchoingReceiver receiver;
    receiver.receive(Ecn::Ce);
    receiver.receive(Ecn::Ce, true);
    EXPECT_TRUE(receiver.echo.isEchoing());
}

} // namespace
} // namespace tunnelsim::protocol
