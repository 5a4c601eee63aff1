#include "tunnelsim/carrier/dccp/DccpHeader_m.h"
#include "tunnelsim/carrier/dccp/HostDccp.h"
#include "tunnelsim/inspection/Elements.h"
#include "tunnelsim/inspection/WireView.h"

#include <inet/common/packet/dissector/ProtocolDissectorRegistry.h>
#include <inet/common/packet/printer/ProtocolPrinterRegistry.h>

namespace tunnelsim {

namespace {
class DccpView : public WireViewOf<DccpHeader> {
  public:
    using WireViewOf::WireViewOf;

    wire::Bytes bytes() const override
    {
        return bytesOf(chunk.fields, static_cast<int>(chunk.getSourcePort()),
                       static_cast<int>(chunk.getDestinationPort()));
    }

    std::optional<size_t> checksumOffset() const override { return 6; }
    std::string packetName() const override { return std::string("DCCP ") + chunk.getType(); }
};

const RegisterWireView<DccpView> DCCP_VIEW;

class DccpDissector : public ProtocolDissector {
  public:
    void dissect(Packet *packet, const Protocol *protocol, ICallback& callback) const override
    {
        // An ICMP error quotes only the start of the header.
        const ChunkPtr header = elementsOf(packet->peekData()).front();
        packet->setFrontOffset(packet->getFrontOffset() + header->getChunkLength());
        callback.startProtocolDataUnit(protocol);
        callback.visitChunk(header, protocol);
        if (packet->getDataLength() > b(0))
            callback.dissectPacket(packet, nullptr);
        callback.endProtocolDataUnit(protocol);
    }
};

class DccpPrinter : public ProtocolPrinter {
  public:
    void print(const ChunkPtr& chunk, const Protocol * /*protocol*/, const cMessagePrinter::Options * /*options*/,
               Context& context) const override
    {
        const auto *header = dynamic_cast<const DccpHeader *>(originOf(chunk).whole);
        if (header == nullptr)
            return;
        context.sourceColumn << header->getSourcePort();
        context.destinationColumn << header->getDestinationPort();
        context.infoColumn << "DCCP " << header->getType() << numbered("number", header->getNumber())
                           << (header->fields.hasAck() ? numbered("acknowledges", header->getAcknowledged()) : "");
    }
};
} // namespace

Register_Protocol_Dissector(&HostDccp::PROTOCOL, DccpDissector);
Register_Protocol_Printer(&HostDccp::PROTOCOL, DccpPrinter);

} // namespace tunnelsim
