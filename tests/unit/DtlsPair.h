#pragma once

#include "tunnelsim/security/dtls/rules/DtlsEndpoint.h"
#include "tunnelsim/security/dtls/rules/SessionTable.h"

#include <functional>
#include <random>

namespace tunnelsim::protocol::dtls {

using namespace std::chrono_literals;

inline Settings settingsFor(const std::string& suiteName = "ECDHE-ECDSA-CHACHA20-POLY1305",
                            const std::string& key = "auto")
{
    Settings settings;
    const CipherSuite& suite = findCipherSuite(suiteName);
    settings.tls = {&suite, makeCredential(key, suite), makeGroup("auto", suite)};
    settings.tls.dialect = Dialect::Lean;
    return settings;
}

/// A client and a server in virtual time, on a network that loses, repeats and reorders by a seed.
struct DtlsPair {
    static constexpr Address SERVER{1, 4433};

    struct Packet {
        Time at;
        Address from;
        Datagram datagram;
        bool toServer() const { return datagram.to == SERVER; }
    };

    struct Side {
        Settings settings = settingsFor();
        std::unique_ptr<Endpoint> end;
        std::vector<int> data;
        std::vector<Event> events;

        std::vector<Event> all(Event::Kind kind) const
        {
            std::vector<Event> found;
            std::copy_if(events.begin(), events.end(), std::back_inserter(found),
                         [&](const Event& event) { return event.kind == kind; });
            return found;
        }
        size_t count(Event::Kind kind) const { return all(kind).size(); }
    };

    void connect(int ticketBytes = 0)
    {
        table = std::make_unique<SessionTable>(4, cookies, random(), server.settings.tls);
        client.end = std::make_unique<Endpoint>(Role::Client, client.settings,
                                                Endpoint::Start{SERVER, mtu, random(), 7, ticketBytes}, now);
    }

    void runFor(Duration duration)
    {
        const Time end = now + duration;
        while (true) {
            collect(client, clientAddress);
            collect(server, SERVER);
            const Time arrival = inFlight.empty() ? Time::max() : inFlight.begin()->first;
            const Time next =
                std::min({arrival, client.end->deadline(), server.end ? server.end->deadline() : Time::max()});
            now = std::clamp(next, now, end);
            if (next > end)
                return;
            if (next == arrival)
                deliver(inFlight.extract(inFlight.begin()).mapped());
            else
                for (Side *side : {&client, &server})
                    if (side->end)
                        side->end->onTime(now);
        }
    }

    void deliver(const Packet& packet)
    {
        for (const Record& record : packet.datagram.records) {
            if (packet.toServer())
                serve(record, packet.from);
            else if (packet.datagram.to == clientAddress)
                client.end->receive(now, record, packet.from);
        }
    }

    void sendNumber(Side& side, int number, int bytes = 100) const { side.end->send(now, bytes, number); }

    std::vector<Packet> sent(Content content) const
    {
        std::vector<Packet> found;
        std::copy_if(log.begin(), log.end(), std::back_inserter(found),
                     [&](const Packet& packet) { return packet.datagram.records.front().content == content; });
        return found;
    }

    Side client;
    Side server;
    Address clientAddress{2, 5000};
    bool cookies = true;
    int mtu = 1500;

    Duration delay = 10ms;
    Duration jitter{};
    double loss = 0;
    double duplication = 0;
    std::function<bool(const Packet&)> drops = [](const Packet&) { return false; };
    std::mt19937_64 random{1};

    Time now{};
    std::vector<Packet> log;
    std::unique_ptr<SessionTable> table;

  private:
    bool chance(double probability) { return static_cast<double>(random() % 1000) < 1000 * probability; }

    void transmit(const Packet& packet)
    {
        log.push_back(packet);
        if (drops(packet))
            return;
        for (int copies = chance(duplication) ? 2 : 1; copies > 0; copies--)
            if (!chance(loss))
                inFlight.emplace(now + delay + jitter * (random() % 1000) / 1000, packet);
    }

    void collect(Side& side, Address address)
    {
        if (!side.end)
            return;
        for (const Datagram& datagram : side.end->takeDatagrams())
            transmit({now, address, datagram});
        for (const std::any& data : side.end->takeData())
            side.data.push_back(std::any_cast<int>(data));
        for (const Event& event : side.end->takeEvents())
            side.events.push_back(event);
    }

    void serve(const Record& record, Address source)
    {
        using Kind = SessionTable::Route::Kind;
        const SessionTable::Route route = table->route(record, source);
        if (route.kind == Kind::Cookie)
            transmit({now, SERVER, {source, {route.reply}}});
        if (route.kind == Kind::NewSession) {
            table->add(record, source, 9);
            server.end = std::make_unique<Endpoint>(Role::Server, server.settings,
                                                    Endpoint::Start{source, mtu, random(), 9, 0}, now);
        }
        if (route.kind == Kind::NewSession || route.kind == Kind::Session)
            server.end->receive(now, record, source);
    }

    std::multimap<Time, Packet> inFlight;
};

} // namespace tunnelsim::protocol::dtls
