#include "tunnelsim/inspection/PacketBytes.h"
#include "tunnelsim/protocol/Digest.h"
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
        wire::Bytes numbers = wire::Writer().number(4, spi()).number(4, chunk.getSequenceNumber());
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
                 numbered("SPI", spi()) + numbered("number", chunk.getSequenceNumber()),
                 chunk.getChunkLength().get<B>(), chunk.getOriginal(), isEsp ? "ESP" : "AH",
                 !isEsp || chunk.association.crypto.cipher == &protocol::findPacketCipher("none")}};
    }

  private:
    /// A negotiated one is in the range from which strongSwan takes them.
    uint32_t spi() const
    {
        const uint64_t drawn = protocol::digest({chunk.session, static_cast<uint64_t>(chunk.getChild())});
        return chunk.session == 0 ? chunk.spi : 0xc0000000 | static_cast<uint32_t>(drawn >> 36);
    }
};

const Protocol IKE("ikev2", "IKEv2");

class IkeView : public WireViewOf<IkePacket> {
  public:
    using WireViewOf::WireViewOf;

    wire::Bytes bytes() const override { return protocol::ipsec::bytesOf(chunk.message, chunk.session); }

    std::vector<RecordView> records() const override
    {
        const protocol::ipsec::IkeMessage& message = chunk.message;
        return {{&IKE, std::string(message.name()) + (message.isResponse ? " response" : ""),
                 numbered("message", message.id), message.wireBytes(), nullptr}};
    }
};

const RegisterWireView<IpsecView> IPSEC_VIEW({&Protocol::ipsecEsp, &Protocol::ipsecAh});
const RegisterWireView<IkeView> IKE_VIEW({&IKE});
} // namespace

} // namespace tunnelsim
