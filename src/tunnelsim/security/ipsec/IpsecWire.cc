#include "tunnelsim/inspection/PacketBytes.h"
#include "tunnelsim/security/ipsec/IpsecPayload_m.h"

#include <inet/networklayer/common/IpProtocolId_m.h>

namespace tunnelsim {

namespace {
class IpsecView : public WireViewOf<IpsecPayload> {
  public:
    using WireViewOf::WireViewOf;

    /// RFC 4303, section 2; RFC 4302, section 2.
    wire::Bytes bytes() const override
    {
        const protocol::ipsec::Association& association = chunk.association;
        wire::Bytes numbers = wire::Writer().number(4, chunk.spi).number(4, chunk.getSequenceNumber());
        if (association.protocol == protocol::ipsec::Protocol::Esp)
            return numbers;
        const wire::Bytes original = bytesOf(chunk.getOriginal());
        constexpr size_t IP_PROTOCOL_AT = 9;
        const bool isTunnel = association.mode == protocol::ipsec::Mode::Tunnel;
        const int tunnelled = original.at(0) >> 4 == 6 ? IP_PROT_IPv6 : IP_PROT_IP;
        const int headerBytes = association.ahBytes();
        const int64_t shownBytes = chunk.getChunkLength().get<B>() - headerBytes;
        return wire::Writer()
            .number(1, isTunnel ? tunnelled : original.at(IP_PROTOCOL_AT))
            .number(1, headerBytes / 4 - 2)
            .number(2, 0)
            .add(numbers)
            .fill(headerBytes - 12)
            .add(wire::part(original, static_cast<int64_t>(original.size()) - shownBytes, shownBytes));
    }

    std::vector<RecordView> records() const override
    {
        const bool isEsp = chunk.association.protocol == protocol::ipsec::Protocol::Esp;
        return {{isEsp ? &Protocol::ipsecEsp : &Protocol::ipsecAh, "packet",
                 numbered("SPI", chunk.spi) + numbered("number", chunk.getSequenceNumber()),
                 chunk.getChunkLength().get<B>(), chunk.getOriginal(), isEsp ? "ESP" : "AH"}};
    }
};

const RegisterWireView<IpsecView> IPSEC_VIEW({&Protocol::ipsecEsp, &Protocol::ipsecAh});
} // namespace

} // namespace tunnelsim
