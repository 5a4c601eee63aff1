#pragma once

#include "tunnelsim/protocol/ReplayWindow.h"
#include "tunnelsim/security/dtls/rules/DtlsRecord.h"

#include <algorithm>
#include <map>

namespace tunnelsim::protocol::dtls {

/// Epochs, sequence numbers and sizes of one session's records (RFC 6347, section 4.1; RFC 9147, section 4).
class RecordLayer {
  public:
    enum class Verdict { Valid, Replayed, BadMac, OldEpoch, NextEpoch };

    /// A window of 0 checks for no replay.
    explicit RecordLayer(int replayWindow, int sequenceNumberBytes = 2);

    /// The keys of a new epoch, which neither direction uses yet. The one before the oldest in use is kept.
    void addEpoch(int epoch, const HandshakeTerms& terms, uint64_t keys);
    /// A stateless server goes on from the ClientHello's number, so that it repeats none of its HelloVerifyRequests'.
    void startAt(int64_t sequenceNumber) { epochs.at(0).sent = std::max(epochs.at(0).sent, sequenceNumber); }

    Record protect(Content content, int plaintextBytes, int epoch);
    int wireBytes(int plaintextBytes, int epoch) const;
    /// The longest plaintext whose record has at most so many bytes; 0 or less if there is none.
    int plaintextThatFits(int recordBytes, int epoch) const;

    /// A valid record is valid only once.
    Verdict accept(const Record& record);

    int writeEpoch = 0;
    int readEpoch = 0;
    int oldestReadEpoch = 0;
    std::optional<uint32_t> peerConnectionId;
    /// As HandshakeFields has it.
    int peerConnectionIdBytes = 0;

  private:
    struct Epoch {
        /// Null for epoch 0.
        const CipherSuite *suite;
        bool encryptThenMac;
        uint64_t keys;
        ReplayWindow received;
        int64_t sent = 0;
    };

    HeaderFormat headerOf(const Epoch& epoch) const;

    int replayWindow;
    int sequenceNumberBytes;
    std::map<int, Epoch> epochs;
};

} // namespace tunnelsim::protocol::dtls
