#include "tunnelsim/security/openvpn/rules/KeyNegotiation.h"

namespace tunnelsim::protocol::openvpn {

namespace {
// Key method 2: random material, the options and the peer's description, as long as OpenVPN 2.6's are for a
// device with addresses.
constexpr int CLIENT_KEY_MESSAGE_BYTES = 328;
constexpr int SERVER_KEY_MESSAGE_BYTES = 286;
constexpr int TICKET_MESSAGE_BYTES = 57;
} // namespace

KeyNegotiation::KeyNegotiation(Role role, const Settings& settings, int64_t key, bool begins, Time now)
    : role(role), settings(settings.tls), keyNumber(key), control(settings, key), start(now),
      givesUpAt(later(now, settings.handshakeWindow)), resetSent(begins)
{
    if (begins)
        control.sendReset();
}

void KeyNegotiation::receive(const Packet& packet)
{
    for (const Packet& next : control.receive(packet)) {
        if (isReset(next.opcode)) {
            resetReceived = true;
            if (!std::exchange(resetSent, true))
                control.sendReset();
            if (role == Role::Server)
                tls.emplace(role, settings);
        }
        for (const Record& record : next.records)
            onRecord(record);
        sendWhatIsDue();
    }
    if (!tls && resetReceived && control.isAllAcknowledged()) {
        tls.emplace(role, settings);
        sendWhatIsDue();
    }
    // A server must not go over to a later key before it knows that the client has that key too.
    done = done || (keysReceived && (keyNumber == 0 || role == Role::Client || control.isAllAcknowledged()));
}

void KeyNegotiation::sendWhatIsDue()
{
    if (!tls)
        return;
    std::vector<TlsEndpoint::Write> writes = tls->takeWrites();
    // The client's keys share a packet with the end of its flight. The server answers them with its own.
    if (tls->isEstablished() && (role == Role::Client || keysReceived) && !std::exchange(keysSent, true)) {
        if (writes.empty())
            writes.emplace_back();
        writes.back().push_back(
            tls->protect(role == Role::Client ? CLIENT_KEY_MESSAGE_BYTES : SERVER_KEY_MESSAGE_BYTES));
    }
    for (const TlsEndpoint::Write& write : writes)
        send(write);
}

void KeyNegotiation::onRecord(const Record& record)
{
    handled.push_back({record, false});
    const bool wasInHandshake = !tls->isEstablished();
    Record taken = record;
    const bool isStub = record.content == Content::NewSessionTicket && !settings.sessionTickets;
    if (isStub)
        taken.content = Content::ApplicationData;
    keysReceived = (tls->receive(taken) && !isStub) || keysReceived;
    if (wasInHandshake && tls->isEstablished() && role == Role::Server && settings.suite->isTls13() &&
        !settings.sessionTickets)
        sendTicketStubs();
}

// With tickets off, OpenSSL's TLS 1.3 still sends two that only name the session. To TlsEndpoint they are data.
void KeyNegotiation::sendTicketStubs()
{
    std::vector<Record> stubs{tls->protect(TICKET_MESSAGE_BYTES), tls->protect(TICKET_MESSAGE_BYTES)};
    for (Record& stub : stubs)
        stub.content = Content::NewSessionTicket;
    send(stubs);
}

void KeyNegotiation::send(const std::vector<Record>& records)
{
    for (const Record& record : records)
        handled.push_back({record, true});
    control.send(records);
}

std::vector<Packet> KeyNegotiation::poll(Time now)
{
    if (now < givesUpAt)
        return control.poll(now);
    timedOut = !done;
    return {};
}

// Nothing is left to say on the control channel after the handshake, so its repeats end with the window too.
Time KeyNegotiation::deadline() const
{
    if (timedOut)
        return Time::max();
    if (!done)
        return std::min(control.deadline(), givesUpAt);
    return control.deadline() < givesUpAt ? control.deadline() : Time::max();
}

} // namespace tunnelsim::protocol::openvpn
