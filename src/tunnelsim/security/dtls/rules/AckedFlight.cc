#include "tunnelsim/security/dtls/rules/AckedFlight.h"

namespace tunnelsim::protocol::dtls {

AckedFlight::AckedFlight(const std::vector<Message>& messages)
{
    for (const Message& message : messages)
        pieces.push_back({{message.messageSequence, message.bytes, 0, message.bytes, message.fields, message.content},
                          message.epoch});
}

bool AckedFlight::repeats() const
{
    return std::any_of(pieces.begin(), pieces.end(), [](const Piece& piece) { return piece.isDue && piece.place > 0; });
}

void AckedFlight::repeat()
{
    for (Piece& piece : pieces)
        piece.isDue = true;
}

bool AckedFlight::onAck(const std::vector<RecordNumber>& numbers, Time overdue)
{
    const auto isNamed = [&](const RecordNumber& number) { return std::count(numbers.begin(), numbers.end(), number); };
    const size_t before = pieces.size();
    int latestArrival = 0;
    pieces.remove_if([&](const Piece& piece) {
        if (piece.place > 0 && isNamed(piece.sentIn.back()))
            latestArrival = std::max(latestArrival, piece.place);
        return std::any_of(piece.sentIn.begin(), piece.sentIn.end(), isNamed);
    });
    for (Piece& piece : pieces)
        piece.isDue = piece.isDue || piece.place < latestArrival || piece.sentAt <= overdue;
    return pieces.size() < before;
}

std::vector<Datagram> AckedFlight::pack(Time now, int datagramBytes, RecordLayer& records)
{
    const int limit = recordsSent + MOST_RECORDS;
    std::vector<Datagram> datagrams;
    for (auto piece = pieces.begin(); piece != pieces.end() && recordsSent < limit; ++piece) {
        if (!piece->isDue)
            continue;
        const auto room = [&] {
            return records.plaintextThatFits(datagramBytes - datagrams.back().bytes(), piece->epoch);
        };
        // A protected record has no length, so it ends its datagram.
        if (datagrams.empty() || datagrams.back().records.back().epoch > 0 || room() <= FRAGMENT_HEADER_BYTES)
            datagrams.emplace_back();
        datagrams.back().records.push_back(fillRecord(now, piece, room(), records));
    }
    return datagrams;
}

Record AckedFlight::fillRecord(Time now, Place first, int plaintextBytes, RecordLayer& records)
{
    std::vector<Place> taken;
    int left = plaintextBytes;
    for (auto piece = first; piece != pieces.end() && piece->epoch == first->epoch && left > FRAGMENT_HEADER_BYTES;
         ++piece) {
        if (!piece->isDue)
            continue;
        left -= FRAGMENT_HEADER_BYTES;
        if (piece->fragment.bytes > left) {
            Fragment& rest = pieces.insert(std::next(piece), *piece)->fragment;
            rest.offset += left;
            rest.bytes -= left;
            piece->fragment.bytes = left;
        }
        left -= piece->fragment.bytes;
        taken.push_back(piece);
    }
    Record record = records.protect(first->fragment.content, plaintextBytes - left, first->epoch);
    record.fragment = first->fragment;
    recordsSent++;
    for (const Place& piece : taken) {
        if (piece != first)
            record.furtherFragments.push_back(piece->fragment);
        piece->isDue = false;
        piece->sentIn.push_back(record.number());
        piece->place = recordsSent;
        piece->sentAt = now;
    }
    return record;
}

} // namespace tunnelsim::protocol::dtls
