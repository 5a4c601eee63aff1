#include "tunnelsim/inspection/PacketBytes.h"
#include "tunnelsim/security/framing/FramedMessage_m.h"

namespace tunnelsim {

namespace {
class FramingView : public WireViewOf<FramedMessage> {
  public:
    using WireViewOf::WireViewOf;

    wire::Bytes bytes() const override
    {
        return wire::Writer().counted(FramedMessage::LENGTH_BYTES, bytesOf(chunk.getData()));
    }
};

const RegisterWireView<FramingView> FRAMING_VIEW;
} // namespace

} // namespace tunnelsim
