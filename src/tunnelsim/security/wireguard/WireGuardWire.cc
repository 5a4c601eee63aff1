#include "tunnelsim/inspection/WireView.h"
#include "tunnelsim/security/wireguard/WireGuardPacket_m.h"

namespace tunnelsim {

namespace {
const Protocol WIREGUARD("wireguard", "WireGuard");

class WireGuardView : public WireViewOf<WireGuardPacket> {
  public:
    using WireViewOf::WireViewOf;

    wire::Bytes bytes() const override { return protocol::wireguard::bytesOf(chunk.message); }

    std::vector<RecordView> records() const override
    {
        return {{&WIREGUARD, chunk.getContent(), numbered("counter", chunk.message.counter), chunk.message.wireBytes(),
                 chunk.getData()}};
    }
};

const RegisterWireView<WireGuardView> WIREGUARD_VIEW({&WIREGUARD});
} // namespace

} // namespace tunnelsim
