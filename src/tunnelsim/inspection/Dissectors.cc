#include "tunnelsim/inspection/Dissectors.h"

#include "tunnelsim/common/IpHeader.h"
#include "tunnelsim/contract/Contents.h"
#include "tunnelsim/inspection/Elements.h"
#include "tunnelsim/inspection/Records.h"
#include "tunnelsim/inspection/ShownRecord_m.h"

#include <inet/common/ProtocolGroup.h>
#include <inet/common/packet/dissector/ProtocolDissectorRegistry.h>
#include <inet/common/packet/printer/ProtocolPrinterRegistry.h>

namespace tunnelsim {

namespace {
using Callback = ProtocolDissector::ICallback;

std::vector<RecordView> allRecordsIn(const Elements& elements)
{
    std::vector<RecordView> records;
    for (const ChunkPtr& element : elements)
        for (RecordView& record : recordsIn(element))
            records.push_back(std::move(record));
    return records;
}

void dissectInner(Elements elements, const Protocol *protocol, Callback& callback);

/// The contents in order, with those that repeat counted.
std::string summaryOf(const std::vector<RecordView>& records)
{
    std::string summary;
    for (auto first = records.begin(); first != records.end();) {
        const auto end = std::find_if(first, records.end(), [&](auto& next) { return next.content != first->content; });
        summary += (summary.empty() ? "" : ", ") + (end - first > 1 ? std::to_string(end - first) + " x " : "") +
                   first->content;
        first = end;
    }
    return summary;
}

// INET's printer describes only packets that nest in one line, so only the record with the most inside unfolds.
void dissectRecords(const std::vector<RecordView>& records, Callback& callback)
{
    const Protocol *protocol = records.front().protocol;
    const auto insideBytes = [](const RecordView& record) { return record.inside ? lengthOf(record.inside) : 0; };
    const RecordView& fullest = *std::max_element(
        records.begin(), records.end(), [&](auto& one, auto& other) { return insideBytes(one) < insideBytes(other); });
    callback.startProtocolDataUnit(protocol);
    for (const RecordView& record : records) {
        const bool unfolds = &record == &fullest && record.inside;
        const auto shown = makeShared<ShownRecord>();
        shown->setChunkLength(B(record.bytes - (unfolds ? insideBytes(record) : 0)));
        shown->setProtocol(record.shortName != nullptr ? record.shortName : protocol->getDescriptiveName());
        shown->setContent(record.content.c_str());
        shown->setDetail(record.detail.c_str());
        if (&record == &records.front())
            shown->setWholeLayer(summaryOf(records).c_str());
        shown->markImmutable();
        callback.visitChunk(shown, protocol);
        if (unfolds)
            dissectInner(elementsOf(record.inside), nullptr, callback);
    }
    callback.endProtocolDataUnit(protocol);
}

void dissectHolder(const WireView::HeldData& held, const Elements& elements, Callback& callback)
{
    Elements userData;
    for (const ChunkPtr& piece : held.pieces)
        for (const ChunkPtr& element : elementsOf(piece))
            userData.push_back(element);
    const std::vector<RecordView> records = allRecordsIn(userData);
    const auto shown = staticPtrCast<FieldsChunk>(elements.front()->dupShared());
    for (const RecordView& record : records)
        shown->addChunkLength(B(-record.bytes));
    shown->markImmutable();
    callback.startProtocolDataUnit(held.protocol);
    callback.visitChunk(shown, held.protocol);
    std::for_each(elements.begin() + 1, elements.end(), [&](auto& next) { callback.visitChunk(next, held.protocol); });
    if (!records.empty())
        dissectRecords(records, callback);
    callback.endProtocolDataUnit(held.protocol);
}

/// Returns false if the elements do not begin with anything of the model's.
bool dissectOwn(const Elements& elements, Callback& callback)
{
    const ChunkPtr& first = elements.front();
    const auto [whole, offset] = originOf(first);
    const auto *envelope = offset == 0 ? dynamic_cast<const Envelope *>(whole) : nullptr;
    if (const std::optional<WireView::HeldData> held = viewOf(*first)->heldData())
        dissectHolder(*held, elements, callback);
    else if (envelope != nullptr && first.get() == whole) {
        callback.startProtocolDataUnit(nullptr);
        if (const int64_t headerBytes = lengthOf(first) - lengthOf(envelope->contents()); headerBytes > 0)
            callback.visitChunk(slice(first, 0, headerBytes), nullptr);
        dissectInner(elementsOf(envelope->contents()), nullptr, callback);
        callback.endProtocolDataUnit(nullptr);
    }
    else if (!recordsIn(first).empty())
        dissectRecords(allRecordsIn(elements), callback);
    else
        return false;
    return true;
}

// A packet may hold only the beginning of the one inside it, which INET's dissectors would take for an error.
// `protocol` is the one that the IP header before the elements has named.
void dissectInner(Elements elements, const Protocol *protocol, Callback& callback)
{
    if (elements.empty() || dissectOwn(elements, callback))
        return;
    const ChunkPtr first = elements.front();
    const std::optional<IpHeader> ip = asIpHeader(*first);
    const bool isHeader = ip || (protocol != nullptr && first->getChunkType() == Chunk::CT_FIELDS);
    const Protocol *own = ip ? &inetProtocol(ip->version) : isHeader ? protocol : nullptr;
    callback.startProtocolDataUnit(own);
    if (isHeader) {
        callback.visitChunk(first, own);
        elements.erase(elements.begin());
        const bool hasTransportHeader = ip && ip->fragmentOffset == 0;
        dissectInner(std::move(elements),
                     hasTransportHeader ? ProtocolGroup::getIpProtocolGroup()->findProtocol(ip->protocol) : nullptr,
                     callback);
    }
    else
        for (const ChunkPtr& element : elements)
            callback.visitChunk(element, nullptr);
    callback.endProtocolDataUnit(own);
}

/// Takes the place of one of INET's, which still gets all that is not the model's.
class RecordDissector : public ProtocolDissector {
  public:
    explicit RecordDissector(const ProtocolDissector *inets)
        : inets(inets != nullptr ? inets : new DefaultProtocolDissector())
    {
    }

    void dissect(Packet *packet, const Protocol *protocol, Callback& callback) const override
    {
        const bool hasBytes = packet->getDataLength() > b(0) && packet->getDataLength().get() % 8 == 0;
        if (hasBytes && dissectOwn(elementsOf(packet->peekData()), callback))
            packet->setFrontOffset(packet->getBackOffset());
        else
            inets->dissect(packet, protocol, callback);
    }

  private:
    std::unique_ptr<const ProtocolDissector> inets;
};

class RecordPrinter : public ProtocolPrinter {
  public:
    explicit RecordPrinter(const ProtocolPrinter *inets)
        : inets(inets != nullptr ? inets : new DefaultProtocolPrinter())
    {
    }

    void print(const ChunkPtr& chunk, const Protocol *protocol, const cMessagePrinter::Options *options,
               Context& context) const override
    {
        if (const auto *record = dynamic_cast<const ShownRecord *>(chunk.get())) {
            context.typeColumn << record->getWholeLayer();
            context.infoColumn << record->getProtocol() << " " << record->getContent() << ", " << record->getDetail();
        }
        else
            inets->print(chunk, protocol, options, context);
    }

  private:
    std::unique_ptr<const ProtocolPrinter> inets;
};
} // namespace

void registerDissectors()
{
    ProtocolDissectorRegistry& dissectors = ProtocolDissectorRegistry::getInstance();
    if (dynamic_cast<const RecordDissector *>(dissectors.findProtocolDissector(nullptr)) != nullptr)
        return;
    std::set<const Protocol *> protocols;
    for (const WireFormat& format : wireFormats())
        protocols.insert(format.protocols.begin(), format.protocols.end());
    ProtocolPrinterRegistry& printers = ProtocolPrinterRegistry::getInstance();
    for (const Protocol *protocol : protocols)
        printers.registerProtocolPrinter(protocol, new RecordPrinter(printers.findProtocolPrinter(protocol)));
    // INET's transports hand what has an unknown port to the dissector of no protocol.
    protocols.insert(nullptr);
    for (const Protocol *protocol : protocols)
        dissectors.registerProtocolDissector(protocol, new RecordDissector(dissectors.findProtocolDissector(protocol)));
}

} // namespace tunnelsim
