#include "tunnelsim/security/openvpn/rules/OpenVpnEndpoint.h"

namespace tunnelsim::protocol::openvpn {

namespace {
// Key method 2: random material, the options and the peer's description, as long as OpenVPN 2.6's are for a
// device with addresses.
constexpr int CLIENT_KEY_MESSAGE_BYTES = 328;
constexpr int SERVER_KEY_MESSAGE_BYTES = 286;
constexpr int TICKET_MESSAGE_BYTES = 57;
constexpr int EXIT_MESSAGE_BYTES = 17;
} // namespace

Endpoint::Endpoint(Role role, const Settings& settings, Time now)
    : role(role), settings(settings), control(settings.initialTimeout, settings.ipVersion),
      givesUpAt(later(now, settings.handshakeWindow))
{
    if (role == Role::Client)
        control.sendReset();
}

bool Endpoint::receive(const Packet& packet)
{
    if (packet.opcode == Opcode::Data || packet.opcode == Opcode::Exit) {
        if (!established || peerLeft || !replayWindow.isFresh(packet.id))
            return false;
        replayWindow.mark(packet.id);
        peerLeft = packet.opcode == Opcode::Exit;
        return !peerLeft;
    }
    for (const Packet& next : control.receive(packet)) {
        if (next.opcode == Opcode::HardReset) {
            if (role == Role::Server)
                control.sendReset();
            tls.emplace(role, settings.tls);
        }
        for (const Record& record : next.records)
            onRecord(record);
        for (const TlsEndpoint::Write& write : tls->takeWrites())
            send(write);
        // The server answers the client's keys with its own.
        if (tls->isEstablished() && (role == Role::Client || established) && !std::exchange(keysSent, true))
            send({tls->protect(role == Role::Client ? CLIENT_KEY_MESSAGE_BYTES : SERVER_KEY_MESSAGE_BYTES)});
    }
    return false;
}

void Endpoint::onRecord(const Record& record)
{
    handled.push_back({record, false});
    const bool wasInHandshake = !tls->isEstablished();
    Record taken = record;
    const bool isStub = record.content == Content::NewSessionTicket && !settings.tls.sessionTickets;
    if (isStub)
        taken.content = Content::ApplicationData;
    established = (tls->receive(taken) && !isStub) || established;
    if (wasInHandshake && tls->isEstablished() && role == Role::Server && settings.tls.suite->isTls13() &&
        !settings.tls.sessionTickets)
        sendTicketStubs();
}

// With tickets off, OpenSSL's TLS 1.3 still sends two that only name the session. To TlsEndpoint they are data.
void Endpoint::sendTicketStubs()
{
    std::vector<Record> stubs{tls->protect(TICKET_MESSAGE_BYTES), tls->protect(TICKET_MESSAGE_BYTES)};
    for (Record& stub : stubs)
        stub.content = Content::NewSessionTicket;
    send(stubs);
}

void Endpoint::send(const std::vector<Record>& records)
{
    for (const Record& record : records)
        handled.push_back({record, true});
    control.send(records);
}

Packet Endpoint::protect(int payloadBytes)
{
    return {Opcode::Data, dataPacketBytes(settings.crypto, payloadBytes), dataPacketsSent++};
}

Packet Endpoint::exitNotice()
{
    Packet packet = protect(EXIT_MESSAGE_BYTES);
    packet.opcode = Opcode::Exit;
    return packet;
}

std::vector<Packet> Endpoint::poll(Time now)
{
    if (now < givesUpAt)
        return control.poll(now);
    timedOut = !established;
    return {};
}

// Nothing is left to say on the control channel after the handshake, so its repeats end with the window too.
Time Endpoint::deadline() const
{
    if (timedOut)
        return Time::max();
    if (!established)
        return std::min(control.deadline(), givesUpAt);
    return control.deadline() < givesUpAt ? control.deadline() : Time::max();
}

} // namespace tunnelsim::protocol::openvpn
