#include "tunnelsim/carrier/sctp/SctpSighting.h"

#include "tunnelsim/carrier/sctp/SctpChunks.h"
#include "tunnelsim/carrier/sctp/SctpTrailer_m.h"
#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/contract/Contents.h"
#include "tunnelsim/inspection/Elements.h"
#include "tunnelsim/inspection/WireView.h"

namespace tunnelsim {

namespace {
void lookInto(const ChunkPtr& data, bool isHidden, SctpSighting& sighting);

void lookIntoChunks(const sctp::SctpHeader& header, const SctpTrailer *trailer, bool isHidden, SctpSighting& sighting)
{
    for (size_t index = 0; index < header.getSctpChunksArraySize(); index++) {
        const sctp::SctpChunk& chunk = *header.getSctpChunks(index);
        const bool isChunkHidden = isHidden || (trailer != nullptr && trailer->hides(index));
        (typeOf(chunk) == SctpChunkType::Data ? sighting.dataHeaders : sighting.controlChunks).add(1, isChunkHidden);
        if (const ChunkPtr message = userDataOf(chunk))
            lookInto(message, isChunkHidden, sighting);
    }
}

void lookInto(const ChunkPtr& data, bool isHidden, SctpSighting& sighting)
{
    const Elements elements = elementsOf(data);
    for (size_t index = 0; index < elements.size(); index++) {
        const ChunkPtr& element = elements[index];
        const auto [whole, offset] = originOf(element);
        if (const std::optional<IpHeader> ip = asIpHeader(*element); ip && ip->isFragment)
            return;
        if (dynamic_cast<const ApplicationData *>(whole) != nullptr)
            sighting.payloadBytes.add(lengthOf(element), isHidden);
        else if (const auto *header = dynamic_cast<const sctp::SctpHeader *>(element.get())) {
            const Chunk *next = index + 1 < elements.size() ? elements[index + 1].get() : nullptr;
            lookIntoChunks(*header, dynamic_cast<const SctpTrailer *>(next), isHidden, sighting);
        }
        else if (B(offset + lengthOf(element)) != whole->getChunkLength())
            continue;
        else if (const auto *envelope = dynamic_cast<const Envelope *>(whole))
            lookInto(envelope->contents(), isHidden, sighting);
        else
            for (const RecordView& record : viewOf(*whole)->records())
                if (record.inside)
                    lookInto(record.inside, isHidden || !record.isInClear, sighting);
    }
}
} // namespace

SctpSighting SctpSighting::of(const ChunkPtr& packet)
{
    SctpSighting sighting;
    lookInto(packet, false, sighting);
    return sighting;
}

} // namespace tunnelsim
