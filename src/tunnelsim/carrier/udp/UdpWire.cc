#include "tunnelsim/inspection/PacketBytes.h"

#include <inet/transportlayer/udp/UdpHeader_m.h>

namespace tunnelsim {

namespace {
class UdpView : public WireViewOf<UdpHeader> {
  public:
    using WireViewOf::WireViewOf;

    wire::Bytes bytes() const override { return withZeroChecksum(chunk); }
    std::optional<size_t> checksumOffset() const override { return 6; }
};

const RegisterWireView<UdpView> UDP_VIEW;
} // namespace

} // namespace tunnelsim
