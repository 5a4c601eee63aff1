#include "Measured.h"
#include "tunnelsim/security/ipsec/rules/IkeSa.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace tunnelsim::protocol::ipsec {
namespace {
using namespace std::chrono_literals;
using Kind = IkeMessage::Kind;
using Event = IkeSa::Event;
using Verdict = ChildSas::Verdict;

constexpr int CLIENT = 0;
constexpr int SERVER = 1;

IkeSettings ikeSettings(const char *cipher = "aes-128-gcm")
{
    return {{{Protocol::Esp, Mode::Tunnel, {&findPacketCipher(cipher), &findPacketMac("hmac-sha256")}}}};
}

/// Two ends, and a path that takes 10 ms.
struct IkePair {
    struct Sent {
        Time at;
        int from;
        IkeMessage message;
    };

    explicit IkePair(const IkeSettings& given) : settings(given) {}

    void start()
    {
        ends[CLIENT].initiate(now, viewOf(CLIENT));
        collect();
    }

    Ends viewOf(int end) const { return end == CLIENT ? Ends{{1, 0}, {2, 0}} : Ends{{2, 0}, {hasNat ? 9U : 1U, 0}}; }

    void collect()
    {
        for (const int end : {CLIENT, SERVER}) {
            const IkeSa::Output output = ends[end].takeOutput();
            operations[end].insert(output.operations.begin(), output.operations.end());
            for (const Event event : output.events)
                events[end][event].push_back(now);
            for (const IkeMessage& message : output.messages) {
                sent.push_back({now, end, message});
                if (!loses(sent.back()))
                    flying.emplace(now + 10ms, sent.back());
            }
        }
    }

    void runUntil(Time limit)
    {
        while (true) {
            const Time arrival = flying.empty() ? Time::max() : flying.begin()->first;
            const Time next = std::min({arrival, ends[CLIENT].deadline(), ends[SERVER].deadline()});
            if (next > limit)
                break;
            now = std::max(now, next);
            if (next == arrival) {
                const Sent due = flying.extract(flying.begin()).mapped();
                ends[1 - due.from].receive(now, due.message, viewOf(1 - due.from));
            }
            else
                for (IkeSa& end : ends)
                    end.onTime(now);
            collect();
        }
        now = limit;
    }

    std::vector<Time> timesOf(Kind kind, int from) const
    {
        std::vector<Time> times;
        for (const Sent& each : sent)
            if (each.message.kind == kind && each.from == from)
                times.push_back(each.at);
        return times;
    }

    IkeSettings settings;
    std::function<double()> random = [] { return 0.5; };
    std::array<IkeSa, 2> ends{IkeSa(settings, Role::Client, [this] { return random(); }),
                              IkeSa(settings, Role::Server, [this] { return random(); })};
    std::function<bool(const Sent&)> loses = [](const Sent&) { return false; };
    bool hasNat = false;
    Time now{};
    std::multimap<Time, Sent> flying;
    std::vector<Sent> sent;
    std::array<std::map<Event, std::vector<Time>>, 2> events;
    std::array<std::multiset<std::string>, 2> operations;
};

TEST(Ike, LengthsAreStrongSwans)
{
    const std::map<std::string, Kind> kinds{{"init", Kind::Init},    {"auth", Kind::Auth},
                                            {"rekey", Kind::Rekey},  {"probe", Kind::Liveness},
                                            {"move", Kind::Move},    {"delete_child", Kind::DeleteChild},
                                            {"delete", Kind::Delete}};
    const std::vector<Row> rows = readMeasured("strongswan.csv");
    ASSERT_GT(rows.size(), 20U);
    for (const Row& row : rows) {
        const std::string& name = row.at("message");
        IkeMessage message;
        message.kind = kinds.at(name.substr(0, name.rfind('_')));
        message.isResponse = name.substr(name.rfind('_')) == "_response";
        message.terms = ikeSettings(row.at("cipher").c_str()).terms;
        message.terms.group = &findIkeGroup(row.at("group"));
        message.terms.certificate = findIkeKey(row.at("key"));
        if (message.terms.certificate)
            message.terms.certificate->certificateBytes = std::stoi(row.at("certificate_bytes"));
        std::string lengths;
        for (const IkeMessage& datagram : datagramsOf(message)) {
            const int marker = datagram.usesSecondPort() ? 4 : 0; // which strongSwan's log leaves out
            lengths += (lengths.empty() ? "" : " ") + std::to_string(datagram.wireBytes() - marker);
        }
        EXPECT_EQ(lengths, row.at("datagram_bytes")) << row.at("key") << " " << name;
    }
}

TEST(Ike, TakesTwoRoundTripsAndItsPublicKeyWorkOnceEvenIfResponsesAreLost)
{
    IkeSettings settings = ikeSettings();
    settings.terms.certificate = findIkeKey("RSA-2048");
    for (const int lost : {0, 1}) {
        IkePair pair(settings);
        std::map<Kind, int> responses;
        pair.loses = [&](const auto& sent) { return sent.from == SERVER && responses[sent.message.kind]++ < lost; };
        pair.start();
        pair.runUntil(60s);
        EXPECT_EQ(pair.events[CLIENT][Event::Established], std::vector<Time>{40ms + lost * 8s});
        const std::multiset<std::string> work{"x25519", "x25519", "rsa-2048-sign", "rsa-2048-verify",
                                              "rsa-2048-verify"};
        EXPECT_EQ(pair.operations[CLIENT], work);
        EXPECT_EQ(pair.operations[SERVER], work);
    }
}

TEST(Ike, RetransmitsAndGivesUpWhenStrongSwanDoes)
{
    IkePair pair(ikeSettings());
    pair.loses = [](const auto&) { return true; };
    pair.start();
    pair.runUntil(1h);
    std::vector<Time> times = pair.timesOf(Kind::Init, CLIENT);
    times.push_back(pair.events[CLIENT][Event::Ended].at(0));
    const std::vector measured{0.0, 4.000, 11.202, 24.163, 47.491, 89.481, 165.064};
    ASSERT_EQ(times.size(), measured.size());
    for (size_t index = 0; index < times.size(); index++)
        EXPECT_NEAR(inSeconds(times[index]), measured[index], 0.01);
    EXPECT_EQ(pair.ends[CLIENT].failure(), "the peer has not answered IKE_SA_INIT");
}

TEST(Ike, FragmentsOfSeveralAttemptsMakeOneMessage)
{
    IkeSettings settings = ikeSettings();
    settings.terms.certificate = findIkeKey("RSA-4096");
    IkePair pair(settings);
    pair.loses = [](const auto& sent) {
        return sent.from == CLIENT && sent.message.kind == Kind::Auth &&
               sent.message.fragment == (sent.at < 1s ? 1 : 2);
    };
    pair.start();
    pair.runUntil(60s);
    EXPECT_EQ(pair.events[SERVER][Event::Established], std::vector<Time>{4030ms});
}

TEST(Ike, AResponderForgetsAnInitiatorThatDoesNotGoOn)
{
    IkePair pair(ikeSettings());
    pair.loses = [](const auto& sent) { return sent.message.kind == Kind::Auth; };
    pair.start();
    pair.runUntil(60s);
    EXPECT_EQ(pair.events[SERVER][Event::Ended], std::vector<Time>{30010ms});
}

// Packets take longer than IKE's messages or less long, and at every other seed both ends always re-key at once.
TEST(Ike, NoPacketIsLostToRekeyingWhateverIkeLoses)
{
    for (int seed = 0; seed < 20; seed++) {
        IkeSettings settings = ikeSettings();
        settings.firstTimeout = 50ms;
        settings.retransmissions = 15;
        settings.rekeyTime = 1s;
        settings.lifeTime = 1h;
        IkePair pair(settings);
        std::mt19937 chance(seed);
        pair.random = [&] { return seed % 2 == 0 ? 0 : static_cast<double>(chance() % 100) / 100; };
        pair.start();
        pair.runUntil(50ms);
        pair.loses = [&](const auto&) { return chance() % 5 == 0; };
        const Duration delay = seed % 4 < 2 ? 1ms : 40ms;
        while (pair.now < 30s) {
            const std::array stamps{pair.ends[CLIENT].protect(pair.now), pair.ends[SERVER].protect(pair.now)};
            pair.runUntil(pair.now + delay);
            for (const int end : {CLIENT, SERVER})
                ASSERT_EQ(pair.ends[1 - end].admit(pair.now, stamps[end].value()), Verdict::Accepted) << seed;
        }
        EXPECT_GT(pair.ends[CLIENT].protect(pair.now)->child, 20);
        EXPECT_GT(pair.ends[SERVER].protect(pair.now)->child, 20);
    }
}

TEST(Ike, AChildSaThatIsNotRenewedExpires)
{
    IkePair pair(ikeSettings());
    pair.start();
    pair.runUntil(1s);
    pair.runUntil(56min);
    EXPECT_TRUE(pair.timesOf(Kind::Rekey, SERVER).empty());
    pair.runUntil(58min);
    EXPECT_EQ(pair.events[CLIENT][Event::Rekeyed].size(), 1U);

    ChildSas children(32);
    children.add(0s, 10s);
    EXPECT_EQ(children.admit(9s, children.protect(9s).value()), Verdict::Accepted);
    EXPECT_FALSE(children.protect(10s));
    EXPECT_EQ(children.admit(10s, {0, 2}), Verdict::NoKeys);
}

TEST(Ike, TheReplayWindowDropsCopiesAndWhatComesTooLate)
{
    ChildSas children(32);
    children.add(0s, 1h);
    EXPECT_EQ(children.admit(0s, {0, 40}), Verdict::Accepted);
    EXPECT_EQ(children.admit(0s, {0, 40}), Verdict::Replayed);
    EXPECT_EQ(children.admit(0s, {0, 9}), Verdict::Accepted);
    EXPECT_EQ(children.admit(0s, {0, 8}), Verdict::Replayed);
}

TEST(Ike, OnlyTheEndBehindANatKeepsItAliveAndOnlyWhenIdle)
{
    for (const bool hasNat : {false, true}) {
        IkePair pair(ikeSettings());
        pair.hasNat = hasNat;
        pair.start();
        pair.runUntil(30s);
        pair.ends[CLIENT].protect(pair.now);
        pair.runUntil(60s);
        EXPECT_EQ(pair.ends[CLIENT].usesUdp(), hasNat);
        EXPECT_EQ(pair.ends[SERVER].usesUdp(), hasNat);
        EXPECT_EQ(pair.timesOf(Kind::NatKeepAlive, CLIENT),
                  (hasNat ? std::vector<Time>{20020ms, 50s} : std::vector<Time>{}));
        EXPECT_TRUE(pair.timesOf(Kind::NatKeepAlive, SERVER).empty());
    }
}

TEST(Ike, BothEndsMayDeleteAtOnce)
{
    IkePair pair(ikeSettings());
    pair.start();
    pair.runUntil(1s);
    for (IkeSa& end : pair.ends)
        end.close(pair.now);
    pair.collect();
    pair.runUntil(1h);
    for (const int end : {CLIENT, SERVER}) {
        EXPECT_EQ(pair.events[end][Event::Ended], std::vector<Time>{1010ms});
        EXPECT_EQ(pair.ends[end].failure(), "");
    }
}

} // namespace
} // namespace tunnelsim::protocol::ipsec
