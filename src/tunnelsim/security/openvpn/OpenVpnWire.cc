#include "tunnelsim/inspection/WireView.h"
#include "tunnelsim/security/openvpn/OpenVpnPacket_m.h"
#include "tunnelsim/security/openvpn/rules/OpenVpnBytes.h"

namespace tunnelsim {

namespace {
const Protocol OPENVPN("openvpn", "OpenVPN");

class OpenVpnView : public WireViewOf<OpenVpnPacket> {
  public:
    using WireViewOf::WireViewOf;

    wire::Bytes bytes() const override
    {
        const int lengthFieldBytes = static_cast<int>(chunk.getChunkLength().get<B>()) - chunk.packet.wireBytes;
        return wire::Writer().counted(lengthFieldBytes, wire::bytesOf(chunk.packet));
    }

    std::vector<RecordView> records() const override
    {
        std::vector<std::string> handshake;
        for (const protocol::Record& record : chunk.packet.records)
            handshake.emplace_back(protocol::nameOf(record.content));
        const protocol::openvpn::Fragment& fragment = chunk.packet.fragment;
        const bool isWhole = fragment.count == 1;
        const std::string detail =
            numbered("number", chunk.packet.id) + (chunk.packet.key > 0 ? numbered("key", chunk.packet.key) : "") +
            (isWhole ? "" : numbered("fragment", fragment.index + 1) + " of " + std::to_string(fragment.count));
        return {{&OPENVPN, handshake.empty() ? chunk.getContent() : opp_join(handshake, ", "), detail,
                 chunk.getChunkLength().get<B>(), isWhole ? chunk.getData() : nullptr}};
    }
};

const RegisterWireView<OpenVpnView> OPENVPN_VIEW({&OPENVPN});
} // namespace

} // namespace tunnelsim
