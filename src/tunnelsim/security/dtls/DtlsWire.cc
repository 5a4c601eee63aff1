#include "tunnelsim/inspection/WireView.h"
#include "tunnelsim/security/dtls/DtlsDatagram_m.h"
#include "tunnelsim/security/dtls/DtlsMessage.h"
#include "tunnelsim/security/dtls/rules/DtlsBytes.h"

namespace tunnelsim {

namespace {
const Protocol DTLS("dtls", "DTLS");

ChunkPtr dataIn(const protocol::dtls::Record& record)
{
    if (const auto *message = std::any_cast<DtlsMessage>(&record.data))
        return message->data;
    const auto *data = std::any_cast<ChunkPtr>(&record.data);
    return data != nullptr ? *data : nullptr;
}

class DtlsView : public WireViewOf<DtlsDatagram> {
  public:
    using WireViewOf::WireViewOf;

    wire::Bytes bytes() const override
    {
        wire::Writer all;
        for (const protocol::dtls::Record& record : chunk.records)
            all.add(wire::bytesOf(record));
        return all;
    }

    std::vector<RecordView> records() const override
    {
        std::vector<RecordView> views;
        for (const protocol::dtls::Record& record : chunk.records)
            views.push_back({&DTLS, protocol::nameOf(record.content),
                             numbered("epoch", record.epoch) + numbered("number", record.sequenceNumber),
                             record.wireBytes, dataIn(record), nullptr, !record.isEncrypted});
        return views;
    }
};

const RegisterWireView<DtlsView> DTLS_VIEW({&DTLS});
} // namespace

} // namespace tunnelsim
