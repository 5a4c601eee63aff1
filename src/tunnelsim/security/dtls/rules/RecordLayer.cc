#include "tunnelsim/security/dtls/rules/RecordLayer.h"

#include "tunnelsim/security/tls/rules/RecordSize.h"

#include <algorithm>

namespace tunnelsim::protocol::dtls {

RecordLayer::RecordLayer(int replayWindow, int sequenceNumberBytes)
    : replayWindow(replayWindow), sequenceNumberBytes(sequenceNumberBytes)
{
    epochs.emplace(0, Epoch{nullptr, false, 0, ReplayWindow(replayWindow)});
}

void RecordLayer::addEpoch(int epoch, const HandshakeTerms& terms, uint64_t keys)
{
    epochs.emplace(epoch, Epoch{terms.suite, terms.encryptThenMac, keys, ReplayWindow(replayWindow)});
    epochs.erase(epochs.begin(), epochs.lower_bound(std::min(readEpoch, writeEpoch) - 1));
}

HeaderFormat RecordLayer::headerOf(const Epoch& epoch) const
{
    using Kind = HeaderFormat::Kind;
    if (peerConnectionId && peerConnectionIdBytes == 0)
        return {Kind::WithMobilityId, CONNECTION_ID_BYTES};
    if (epoch.suite == nullptr)
        return {};
    if (epoch.suite->isTls13())
        return {Kind::Unified, peerConnectionIdBytes, sequenceNumberBytes};
    return {peerConnectionId ? Kind::WithConnectionId : Kind::Full, peerConnectionIdBytes};
}

Record RecordLayer::protect(Content content, int plaintextBytes, int epoch)
{
    Epoch& state = epochs.at(epoch);
    Record record;
    record.content = content;
    record.epoch = epoch;
    record.sequenceNumber = state.sent++;
    record.header = headerOf(state);
    if (record.header.identifierBytes > 0)
        record.connectionId = peerConnectionId;
    record.keys = state.keys;
    record.isEncrypted = state.suite != nullptr && state.suite->cipher.mode != BulkCipher::Mode::Null;
    record.plaintextBytes = plaintextBytes;
    record.wireBytes = wireBytes(plaintextBytes, epoch);
    return record;
}

int RecordLayer::wireBytes(int plaintextBytes, int epoch) const
{
    const Epoch& state = epochs.at(epoch);
    const HeaderFormat header = headerOf(state);
    // With a connection ID the true type is inside, as it is in version 1.3.
    const int inner = plaintextBytes + (header.kind == HeaderFormat::Kind::WithConnectionId ? 1 : 0);
    const int body = state.suite != nullptr ? ciphertextBytes(*state.suite, state.encryptThenMac, inner) : inner;
    // So much ciphertext masks the record's number (RFC 9147, section 4.2.3).
    constexpr int MASK_BYTES = 16;
    return header.bytes() + (header.kind == HeaderFormat::Kind::Unified ? std::max(body, MASK_BYTES) : body);
}

int RecordLayer::plaintextThatFits(int recordBytes, int epoch) const
{
    // An empty record has a whole block of padding at most, so the answer lies less than a block above this.
    int bytes = std::min(recordBytes - wireBytes(0, epoch), MAX_RECORD_PLAINTEXT);
    while (bytes > 0 && wireBytes(bytes, epoch) > recordBytes)
        bytes--;
    while (bytes >= 0 && bytes < MAX_RECORD_PLAINTEXT && wireBytes(bytes + 1, epoch) <= recordBytes)
        bytes++;
    return bytes;
}

RecordLayer::Verdict RecordLayer::accept(const Record& record)
{
    if (record.epoch == readEpoch + 1)
        return Verdict::NextEpoch;
    if (record.epoch < oldestReadEpoch)
        return Verdict::OldEpoch;
    if (record.epoch > readEpoch)
        return Verdict::BadMac;
    Epoch& state = epochs.at(record.epoch);
    if (replayWindow > 0 && !state.received.isFresh(record.sequenceNumber))
        return Verdict::Replayed;
    // The receiver completes a short number to the one nearest to what it expects. A wrong guess fails the MAC.
    const bool isMisread =
        record.header.kind == HeaderFormat::Kind::Unified &&
        record.sequenceNumber - state.received.highestSeen() > 1 << (8 * record.header.numberBytes - 1) &&
        record.sequenceNumber >= 1 << 8 * record.header.numberBytes;
    if (record.keys != state.keys || isMisread)
        return Verdict::BadMac;
    if (replayWindow > 0)
        state.received.mark(record.sequenceNumber);
    return Verdict::Valid;
}

} // namespace tunnelsim::protocol::dtls
