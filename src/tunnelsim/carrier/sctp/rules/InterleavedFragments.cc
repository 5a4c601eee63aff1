#include "tunnelsim/carrier/sctp/rules/InterleavedFragments.h"

#include <algorithm>

namespace tunnelsim::protocol {

std::optional<int64_t> InterleavedFragments::add(const DataHeader& header)
{
    const Lane lane{header.stream, header.ordered};
    const auto [id, fragmentNumber] = header.place.value();
    if (const auto skipped = lastSkipped.find(lane); skipped != lastSkipped.end() && id <= skipped->second)
        return std::nullopt;
    const auto entry = messages.try_emplace({lane, id}).first;
    Message& message = entry->second;
    message.bytes += header.bytes;
    heldBytes += message.unreadBytesByTsn[header.tsn] = header.bytes;
    if (header.last)
        message.lastFragment = fragmentNumber;
    if (message.fragments++ != message.lastFragment)
        return std::nullopt;
    const int64_t bytes = message.bytes;
    erase(entry);
    return bytes;
}

void InterleavedFragments::skip(const std::map<Lane, uint32_t>& lastIdByLane)
{
    for (const auto& [lane, id] : lastIdByLane) {
        lastSkipped[lane] = std::max(lastSkipped[lane], id);
        for (auto message = messages.lower_bound({lane, 0}); message != messages.upper_bound({lane, id});)
            message = erase(message);
    }
}

void InterleavedFragments::readParts(int64_t cumulativeTsn, bool isFull)
{
    for (auto& [key, message] : messages) {
        std::map<int64_t, int64_t>& unread = message.unreadBytesByTsn;
        while ((isFull || message.isPartlyRead) && !unread.empty() && unread.begin()->first <= cumulativeTsn) {
            heldBytes -= unread.extract(unread.begin()).mapped();
            message.isPartlyRead = true;
        }
    }
}

InterleavedFragments::Messages::iterator InterleavedFragments::erase(Messages::iterator message)
{
    for (const auto& [tsn, bytes] : message->second.unreadBytesByTsn)
        heldBytes -= bytes;
    return messages.erase(message);
}

} // namespace tunnelsim::protocol
