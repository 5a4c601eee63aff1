#pragma once

#include "tunnelsim/security/openvpn/rules/OpenVpnSettings.h"
#include "tunnelsim/security/openvpn/rules/Packet.h"

#include <deque>
#include <map>

namespace tunnelsim::protocol::openvpn {

/// OpenVPN's reliability layer: numbered packets, each acknowledged on its own and repeated on a timer that doubles.
class ControlChannel {
  public:
    /// Each key has a channel of its own.
    ControlChannel(const Settings& settings, int64_t key);

    void sendReset() { unsent.push_back({key == 0 ? Opcode::HardReset : Opcode::SoftReset}); }
    /// Cuts the records into packets.
    void send(const std::vector<Record>& records);
    /// Returns the packets that are now in order.
    std::vector<Packet> receive(const Packet& packet);
    /// What is to be sent now: new packets, repeats, or else a bare acknowledgement.
    std::vector<Packet> poll(Time now);
    Time deadline() const;
    bool isAllAcknowledged() const { return unsent.empty() && inFlight.empty(); }

  private:
    struct Unacknowledged {
        /// Its `wireBytes` are only the payload's.
        Packet packet;
        Time dueAt;
        Duration timeout;
    };

    Packet withHeader(Packet packet);
    std::vector<int64_t> latestIds(size_t most) const;

    Duration initialTimeout;
    int64_t key;
    bool isWrapped;
    /// For TLS in one packet.
    int room;
    std::deque<Packet> unsent;
    std::map<int64_t, Unacknowledged> inFlight;
    int64_t nextId = 0;
    int64_t packetsWrapped = 0;

    std::map<int64_t, Packet> outOfOrder;
    int64_t expectedId = 0;
    /// The latest first.
    std::deque<int64_t> receivedIds;
    bool owesAck = false;
};

} // namespace tunnelsim::protocol::openvpn
