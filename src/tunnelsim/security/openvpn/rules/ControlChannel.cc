#include "tunnelsim/security/openvpn/rules/ControlChannel.h"

#include <algorithm>

namespace tunnelsim::protocol::openvpn {

namespace {
// OpenVPN 2.6's.
constexpr int MAX_IP_BYTES = 1250;
constexpr int64_t WINDOW = 6;
constexpr size_t IDS_BESIDE_DATA = 4;
constexpr size_t IDS_IN_ACK = 8;
/// tls-crypt adds a packet number, a time and an HMAC-SHA256.
constexpr int WRAPPING_BYTES = 4 + 4 + 32;
/// When it cuts TLS into packets, OpenVPN also leaves room for a block of padding, which counter mode never needs.
constexpr int WRAPPING_ALLOWANCE_BYTES = WRAPPING_BYTES + 16;

int headerBytes(size_t acknowledged, bool hasId)
{
    constexpr int SESSION_ID = 8;
    return 1 + SESSION_ID + 1 + (acknowledged > 0 ? 4 * static_cast<int>(acknowledged) + SESSION_ID : 0) +
           (hasId ? 4 : 0);
}
} // namespace

// Two peers of version 2.6 wrap every renegotiation, with a key from the first handshake. Unless the user has asked
// for tls-crypt, they leave no room for that. A repeat may acknowledge more, and must still fit.
ControlChannel::ControlChannel(const Settings& settings, int64_t key)
    : initialTimeout(settings.initialTimeout), key(key), isWrapped(settings.tlsCrypt || key > 0),
      room(MAX_IP_BYTES - ipAndUdpBytes(settings.ipVersion) - headerBytes(IDS_BESIDE_DATA, true) -
           (settings.tlsCrypt ? WRAPPING_ALLOWANCE_BYTES : 0))
{
}

void ControlChannel::send(const std::vector<Record>& records)
{
    Packet next{Opcode::Control};
    next.flight = std::make_shared<const std::vector<Record>>(records);
    unsent.push_back(next);
    for (const Record& record : records) {
        for (int left = record.wireBytes; left > 0;) {
            if (unsent.back().wireBytes == room)
                unsent.push_back(next);
            const int taken = std::min(left, room - unsent.back().wireBytes);
            unsent.back().flightBytes = unsent.back().wireBytes += taken;
            next.flightOffset += taken;
            left -= taken;
        }
        unsent.back().records.push_back(record);
    }
}

std::vector<Packet> ControlChannel::receive(const Packet& packet)
{
    for (const int64_t id : packet.acknowledged)
        inFlight.erase(id);
    if (packet.opcode == Opcode::Ack)
        return {};
    owesAck = true;
    receivedIds.erase(std::remove(receivedIds.begin(), receivedIds.end(), packet.id), receivedIds.end());
    receivedIds.push_front(packet.id);
    receivedIds.resize(std::min(receivedIds.size(), IDS_IN_ACK));
    if (packet.id >= expectedId)
        outOfOrder.emplace(packet.id, packet);
    std::vector<Packet> inOrder;
    for (; !outOfOrder.empty() && outOfOrder.begin()->first == expectedId; expectedId++)
        inOrder.push_back(std::move(outOfOrder.extract(expectedId).mapped()));
    return inOrder;
}

std::vector<Packet> ControlChannel::poll(Time now)
{
    for (; !unsent.empty() && (inFlight.empty() || nextId < inFlight.begin()->first + WINDOW); unsent.pop_front()) {
        unsent.front().id = nextId;
        inFlight.emplace(nextId++, Unacknowledged{std::move(unsent.front()), now, initialTimeout});
    }
    std::vector<Packet> packets;
    for (auto& [id, entry] : inFlight) {
        if (entry.dueAt > now)
            continue;
        packets.push_back(withHeader(entry.packet));
        entry.dueAt = later(now, entry.timeout);
        entry.timeout = later(entry.timeout, entry.timeout);
    }
    if (owesAck)
        packets.push_back(withHeader({Opcode::Ack}));
    return packets;
}

Packet ControlChannel::withHeader(Packet packet)
{
    const bool isAck = packet.opcode == Opcode::Ack;
    packet.acknowledged = latestIds(isAck ? IDS_IN_ACK : IDS_BESIDE_DATA);
    packet.wireBytes += headerBytes(packet.acknowledged.size(), !isAck) + (isWrapped ? WRAPPING_BYTES : 0);
    packet.key = key;
    packet.wrappedNumber = isWrapped ? ++packetsWrapped : 0;
    owesAck = false;
    return packet;
}

std::vector<int64_t> ControlChannel::latestIds(size_t most) const
{
    return {receivedIds.begin(), receivedIds.begin() + static_cast<ptrdiff_t>(std::min(most, receivedIds.size()))};
}

Time ControlChannel::deadline() const
{
    Time earliest = Time::max();
    for (const auto& [id, entry] : inFlight)
        earliest = std::min(earliest, entry.dueAt);
    return earliest;
}

} // namespace tunnelsim::protocol::openvpn
