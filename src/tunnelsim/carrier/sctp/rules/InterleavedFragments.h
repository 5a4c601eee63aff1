#pragma once

#include "tunnelsim/carrier/sctp/rules/AbandonedMessages.h"

namespace tunnelsim::protocol {

/// The header of a DATA or an I-DATA chunk.
struct DataHeader {
    struct Place {
        uint32_t messageId = 0;
        uint32_t fragmentNumber = 0;
    };

    int64_t tsn = 0;
    int stream = 0;
    uint16_t ssn = 0;
    bool ordered = true;
    bool first = true;
    bool last = true;
    int64_t bytes = 0;
    /// Only I-DATA has one.
    std::optional<Place> place{};
};

/// The incomplete messages of I-DATA chunks, whose TSNs tell nothing of where they belong (RFC 8260, section 2.2.3).
class InterleavedFragments {
  public:
    /// Returns the message's length if this chunk completes it.
    std::optional<int64_t> add(const DataHeader& header);
    /// Gives up the named messages and those before them, with any fragment that is still to come.
    void skip(const std::map<Lane, uint32_t>& lastIdByLane);
    /// Partial delivery: frees the fragments that have arrived in sequence. For each message it begins when the buffer
    /// is full, and goes on to that message's end.
    void readParts(int64_t cumulativeTsn, bool isFull);

    /// What takes room in the receive window.
    int64_t bytes() const { return heldBytes; }

  private:
    struct Message {
        int64_t bytes = 0;
        uint32_t fragments = 0;
        std::optional<uint32_t> lastFragment;
        std::map<int64_t, int64_t> unreadBytesByTsn;
        bool isPartlyRead = false;
    };
    using Messages = std::map<std::pair<Lane, uint32_t>, Message>;

    Messages::iterator erase(Messages::iterator message);

    Messages messages;
    std::map<Lane, uint32_t> lastSkipped;
    int64_t heldBytes = 0;
};

} // namespace tunnelsim::protocol
