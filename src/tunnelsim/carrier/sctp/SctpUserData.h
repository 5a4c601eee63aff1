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
    uint32_t firstTsn = 0;
    uint32_t lastTsn = 0;
    uint16_t ssn = 0;
    /// What it takes of a SendMemory.
    int64_t memoryCharge = 0;
    /// Counts the messages of its association from 1.
    uint64_t number = 0;
};

/// The payload of a DATA chunk. INET would copy a message byte by byte and lose its chunk types, so each fragment has
/// only a length and refers to the whole.
class SctpUserData : public SctpSimpleMessage {
  public:
    SctpUserData(std::shared_ptr<SctpMessage> message, int64_t offset, int64_t bytes)
        : message(std::move(message)), offset(offset)
    {
        setByteLength(bytes);
        setEncaps(true);
    }
    SctpUserData *dup() const override { return new SctpUserData(*this); }

    std::shared_ptr<SctpMessage> message;
    int64_t offset;
};

} // namespace tunnelsim
