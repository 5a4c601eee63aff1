#pragma once

#include "tunnelsim/carrier/tcp/rules/AckPolicy.h"
#include "tunnelsim/carrier/tcp/rules/TcpSender.h"

#include <functional>

namespace tunnelsim::protocol {

using namespace std::chrono_literals;

constexpr int64_t MSS = 1000;
constexpr int64_t WINDOW = 1000000;

inline TcpSettings linuxWithExactTimers()
{
    TcpSettings settings;
    settings.timerTick = 0s;
    return settings;
}

inline TcpSettings classic()
{
    TcpSettings settings = linuxWithExactTimers();
    settings.minRto = 1s;
    settings.rtoFormula = RtoFormula::Rfc6298;
    settings.retryRule = RetryRule::Count;
    settings.lossDetection = LossDetection::DupThreshold;
    settings.reduction = Reduction::Immediate;
    settings.nagle = Nagle::Rfc896;
    settings.segmentationOffload = settings.receiveWindowRamp = false;
    settings.tailLossProbe = settings.undo = settings.adaptiveAcks = false;
    return settings;
}

/// A sender and a receiver in virtual time, 50 ms apart.
struct TcpPair {
    /// The delay of each copy of a packet that arrives: none if it is lost.
    using Fate = std::function<std::vector<Duration>(const TcpSender::Segment *)>;

    explicit TcpPair(const TcpSettings& settings, bool sack = true, int64_t window = WINDOW,
                     const ControllerFactory& controller = controllerNamed("reno"), bool takesBursts = false)
        : sender(now, settings, {MSS, window, sack, 100ms, takesBursts}, controller), policy(settings),
          sackEnabled(sack), window(window)
    {
    }

    void write(int64_t bytes)
    {
        sender.write(now, bytes);
        pump();
    }

    void runFor(Duration span)
    {
        const Time end = now + span;
        while (!sender.hasGivenUp()) {
            const Time arrival = events.empty() ? Time::max() : events.begin()->first;
            const Time next =
                std::min({arrival, sender.deadline().value_or(Time::max()), policy.deadline().value_or(Time::max())});
            if (next > end)
                break;
            now = next;
            if (next == arrival)
                events.extract(events.begin()).mapped()();
            policy.onDeadline(now, sender.roundTrip());
            sender.onDeadline(now);
            pump();
        }
        now = end;
    }

    void pump()
    {
        while (const auto segment = sender.poll(now, {})) {
            sent.emplace_back(now, *segment);
            retransmissions += segment->retransmission ? 1 : 0;
            for (const Duration delay : fate(&*segment))
                events.emplace(now + delay, [this, range = segment->range, stamp = now] { receive(range, stamp); });
        }
        if (policy.isDue(now)) {
            policy.onSent(now, false);
            acknowledged = reporter.expected();
            const Ack ack{acknowledged, window, reporter.takeBlocks(sackEnabled ? 3 : 0), echo, false};
            for (const Duration delay : fate(nullptr))
                events.emplace(now + delay, [this, ack] { sender.onAck(now, ack); });
        }
    }

    void receive(Range range, Time stamp)
    {
        if (range.length() == 0) {
            policy.requestAck(now);
            return;
        }
        if (range.start <= acknowledged && range.end > reporter.expected())
            echo = std::chrono::floor<TimestampTick>(stamp);
        policy.onData(now, {range.length(), reporter.onSegment(range)}, sender.roundTrip());
    }

    void loseFirstCopyOf(int64_t offset)
    {
        fate = [offset](const TcpSender::Segment *segment) {
            const bool lost = segment != nullptr && segment->range.start == offset && !segment->retransmission;
            return lost ? std::vector<Duration>{} : std::vector<Duration>{50ms};
        };
    }

    Time now = 1s;
    TcpSender sender;
    SackReporter reporter;
    AckPolicy policy;
    bool sackEnabled;
    int64_t window;
    int64_t acknowledged = 0;
    std::optional<TimestampTick> echo;
    Fate fate = [](const TcpSender::Segment *) { return std::vector<Duration>{50ms}; };
    std::multimap<Time, std::function<void()>> events;
    std::vector<std::pair<Time, TcpSender::Segment>> sent;
    int retransmissions = 0;
};

/// Makes data pass a link of 200,000 bytes a second with an endless queue, and notes the longest wait there.
struct Bottleneck {
    static constexpr double RATE = 200000;

    explicit Bottleneck(TcpPair& pair)
    {
        pair.fate = [this, &pair](const TcpSender::Segment *segment) {
            if (segment == nullptr)
                return std::vector<Duration>{50ms};
            longestWait = std::max(longestWait, freeAt - pair.now);
            freeAt = std::max(freeAt, pair.now) + segment->range.length() * 5us;
            return std::vector<Duration>{freeAt - pair.now + 50ms};
        };
    }

    Time freeAt{};
    Duration longestWait{};
};

} // namespace tunnelsim::protocol
