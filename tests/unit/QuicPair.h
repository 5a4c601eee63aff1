#pragma once

#include "tunnelsim/security/quic/rules/QuicEndpoint.h"

#include <random>

namespace tunnelsim::protocol::quic {

using namespace std::chrono_literals;

inline Settings quicSettings(const std::string& key = "auto", const std::string& issuers = "")
{
    Settings settings;
    const CipherSuite& suite = findCipherSuite("TLS_AES_128_GCM_SHA256");
    settings.tls = {&suite, withIssuers(makeCredential(key, suite), issuers, suite),
                    makeGroup("X25519MLKEM768", suite)};
    settings.tls.mutualAuthentication = false;
    settings.tls.dialect = Dialect::Lean;
    settings.initialPacketBytes = 1350;
    return settings;
}

/// A client and a server in virtual time, on a network that loses and reorders by a seed.
struct QuicPair {
    static constexpr Address SERVER{1, 443};

    struct Sent {
        Time at;
        Address from;
        Datagram datagram;
    };

    struct Side {
        std::unique_ptr<Endpoint> end;
        bool reads = true;
        /// By stream.
        std::map<int, std::vector<int>> messages;
        int datagrams = 0;
        std::vector<Event> events;

        std::vector<Duration> all(Event::Kind kind) const
        {
            std::vector<Duration> found;
            for (const Event& event : events)
                if (event.kind == kind)
                    found.push_back(event.duration);
            return found;
        }
        void write(int stream, int64_t bytes, int number) const { end->streams().write(bytes, {{}, number, stream}); }
    };

    void connect()
    {
        client.end = std::make_unique<Endpoint>(Role::Client, settings, Endpoint::Start{SERVER}, now);
        server.end = std::make_unique<Endpoint>(Role::Server, settings, Endpoint::Start{clientAddress}, now);
    }

    void runFor(Duration duration)
    {
        for (const Time end = now + duration;;) {
            collect(client, clientAddress);
            collect(server, SERVER);
            const Time arrival = inFlight.empty() ? Time::max() : inFlight.begin()->first;
            const Time next = std::min({arrival, client.end->deadline(), server.end->deadline()});
            now = std::clamp(next, now, end);
            if (next > end)
                return;
            if (next != arrival)
                continue;
            const Sent sent = inFlight.extract(inFlight.begin()).mapped();
            if (sent.datagram.to == SERVER || sent.datagram.to == clientAddress)
                (sent.datagram.to == SERVER ? server : client)
                    .end->receive(now, sent.datagram, sent.from, sent.datagram.ecn);
        }
    }

    int64_t bytesTo(Address address) const
    {
        int64_t sum = 0;
        for (const Sent& sent : log)
            sum += sent.datagram.to == address ? sent.datagram.bytes() : 0;
        return sum;
    }

    Settings settings = quicSettings();
    Side client;
    Side server;
    Address clientAddress{2, 5000};
    Duration delay = 10ms;
    Duration jitter{};
    double loss = 0;
    /// It may change the datagram too.
    std::function<bool(Sent&)> drops = [](Sent&) { return false; };
    std::mt19937_64 random{1};
    Time now{};
    std::vector<Sent> log;

  private:
    void collect(Side& side, Address address)
    {
        while (const MessagePtr message = side.reads ? side.end->streams().takeMessage() : nullptr)
            side.messages[message->stream].push_back(std::any_cast<int>(message->data));
        if (side.reads)
            side.end->onRead(now, true);
        side.datagrams += static_cast<int>(side.end->takeDatagrams().size());
        for (const Datagram& datagram : side.end->poll(now)) {
            log.push_back({now, address, datagram});
            if (!drops(log.back()) && static_cast<double>(random() % 1000) >= 1000 * loss)
                inFlight.emplace(now + delay + jitter * (random() % 1000) / 1000, log.back());
        }
        for (const Event& event : side.end->takeEvents())
            side.events.push_back(event);
    }

    std::multimap<Time, Sent> inFlight;
};

} // namespace tunnelsim::protocol::quic
