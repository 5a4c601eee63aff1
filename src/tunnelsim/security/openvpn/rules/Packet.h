#pragma once

#include "tunnelsim/security/tls/rules/TlsEndpoint.h"

namespace tunnelsim::protocol::openvpn {

/// Before each packet in a byte stream.
constexpr int LENGTH_FIELD_BYTES = 2;

/// Those from Data on are all P_DATA on the wire, and differ in what they protect.
enum class Opcode { HardReset, SoftReset, Control, Ack, Data, Exit, Ping, NeighbourRequest, NeighbourReply };

inline const char *nameOf(Opcode opcode)
{
    constexpr const char *NAMES[] = {
        "P_CONTROL_HARD_RESET", "P_CONTROL_SOFT_RESET", "P_CONTROL",      "P_ACK", "P_DATA", "OCC_EXIT",
        "keep-alive",           "neighbour request",    "neighbour reply"};
    return NAMES[static_cast<int>(opcode)];
}

inline bool isOfDataChannel(Opcode opcode)
{
    return opcode >= Opcode::Data;
}

inline bool isReset(Opcode opcode)
{
    return opcode == Opcode::HardReset || opcode == Opcode::SoftReset;
}

/// Which part of a frame a data packet holds.
struct Fragment {
    /// It counts the frames that were cut.
    int64_t frame = 0;
    int index = 0;
    int count = 1;
};

struct Packet {
    Opcode opcode = Opcode::Data;
    /// Without the two bytes of length that TCP needs.
    int wireBytes = 0;
    /// The control channel and the data channel count separately, and anew for each key.
    int64_t id = 0;
    std::vector<int64_t> acknowledged{};
    /// The TLS records whose last byte it holds.
    std::vector<Record> records{};
    /// A control packet holds `flightBytes` of these records, from `flightOffset` on.
    std::shared_ptr<const std::vector<Record>> flight{};
    int flightOffset = 0;
    int flightBytes = 0;
    Role sender = Role::Client;
    /// Which of the session's keys it belongs to, from 0 on.
    int64_t key = 0;
    /// tls-crypt counts the control packets that it hides, from 1 on. Others have 0.
    int64_t wrappedNumber = 0;
    Fragment fragment{};
    /// What a data packet holds of its frame.
    int plaintextBytes = 0;
    /// The reset follows a failed renegotiation, and so can also begin a session.
    bool beginsRetry = false;
};

} // namespace tunnelsim::protocol::openvpn
