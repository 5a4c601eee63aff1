#pragma once

#include "tunnelsim/contract/IConnection.h"

#include <inet/transportlayer/contract/sctp/SctpCommand_m.h>

#include <memory>

namespace tunnelsim {

/// One message, from when it is written until it is read.
struct SctpMessage {
    ChunkPtr data;
    Delivery delivery;
    /// The sender's notes on the latest attempt to send it.
    std::vector<uint32_t> tsns{};
    uint16_t ssn = 0;
    /// With interleaving, its number among the ordered or the unordered messages of its stream.
    std::optional<uint32_t> id{};
    /// What it takes of a SendMemory.
    int64_t memoryCharge = 0;
    /// Counts the messages of its association from 1.
    uint64_t number = 0;
    simtime_t expiresAt = SIMTIME_MAX;
};

/// The payload of a DATA chunk. INET would copy a message byte by byte and lose its chunk types, so each fragment has
/// only a length and refers to the whole.
class SctpUserData : public SctpSimpleMessage {
  public:
    /// What an I-DATA chunk's header has more. INET knows only DATA, so they count as payload.
    static constexpr int INTERLEAVING_BYTES = 4;

    SctpUserData(std::shared_ptr<SctpMessage> message, int64_t offset, int64_t bytes,
                 std::optional<uint32_t> fragmentNumber)
        : message(std::move(message)), offset(offset), bytes(bytes), fragmentNumber(fragmentNumber)
    {
        setByteLength(bytes + (fragmentNumber ? INTERLEAVING_BYTES : 0));
        setEncaps(true);
    }

    SctpUserData *dup() const override { return new SctpUserData(*this); }

    std::shared_ptr<SctpMessage> message;
    int64_t offset;
    int64_t bytes;
    /// Only an I-DATA chunk has one.
    std::optional<uint32_t> fragmentNumber;
};

} // namespace tunnelsim
