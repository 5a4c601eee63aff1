#include "tunnelsim/security/openvpn/rules/OpenVpnBytes.h"

#include "tunnelsim/security/tls/rules/TlsBytes.h"

namespace tunnelsim::protocol::wire {

namespace {
Bytes sessionId(Role role)
{
    return Writer().fill(7).number(1, role == Role::Client ? 1 : 2);
}

int opcodeNumber(const openvpn::Packet& packet)
{
    enum { SOFT_RESET = 3, CONTROL, ACK, CLIENT_RESET = 7, SERVER_RESET, DATA };
    switch (packet.opcode) {
    case openvpn::Opcode::HardReset: return packet.sender == Role::Client ? CLIENT_RESET : SERVER_RESET;
    case openvpn::Opcode::SoftReset: return SOFT_RESET;
    case openvpn::Opcode::Control: return CONTROL;
    case openvpn::Opcode::Ack: return ACK;
    default: return DATA;
    }
}

/// The opcode, and three bits for the key. Only the first key has the number 0.
uint64_t firstByte(const openvpn::Packet& packet)
{
    constexpr int KEY_IDS = 8;
    return opcodeNumber(packet) * KEY_IDS + (packet.key == 0 ? 0 : (packet.key - 1) % (KEY_IDS - 1) + 1);
}
} // namespace

Bytes bytesOf(const openvpn::Packet& packet)
{
    using openvpn::Opcode;
    const uint64_t first = firstByte(packet);
    if (openvpn::isOfDataChannel(packet.opcode))
        return part(Writer().number(1, first).number(3, 0), 0, packet.wireBytes);

    Writer bytes;
    bytes.number(1, first).add(sessionId(packet.sender));
    if (packet.wrappedNumber > 0)
        return part(bytes.number(4, packet.wrappedNumber).number(4, 0), 0, packet.wireBytes);
    bytes.number(1, packet.acknowledged.size());
    for (const int64_t id : packet.acknowledged)
        bytes.number(4, id);
    if (!packet.acknowledged.empty())
        bytes.add(sessionId(packet.sender == Role::Client ? Role::Server : Role::Client));
    if (packet.opcode != Opcode::Ack)
        bytes.number(4, packet.id);
    if (!packet.flight)
        return bytes;
    Writer flight;
    for (const Record& record : *packet.flight)
        flight.add(bytesOf(record));
    return bytes.add(part(flight, packet.flightOffset, packet.flightBytes));
}

} // namespace tunnelsim::protocol::wire
