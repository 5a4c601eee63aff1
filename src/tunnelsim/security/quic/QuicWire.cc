#include "tunnelsim/inspection/WireView.h"
#include "tunnelsim/security/quic/QuicDatagram_m.h"
#include "tunnelsim/security/quic/rules/QuicBytes.h"

namespace tunnelsim {

namespace {
namespace quic = protocol::quic;

const Protocol QUIC_PACKETS("tunnelsim.quic", "QUIC");

class QuicView : public WireViewOf<QuicDatagram> {
  public:
    using WireViewOf::WireViewOf;

    wire::Bytes bytes() const override { return quic::bytesOf(chunk.datagram); }

    std::vector<RecordView> records() const override
    {
        constexpr const char *SPACE_NAMES[] = {"Initial ", "Handshake ", ""};
        std::vector<RecordView> views;
        for (const quic::Packet& packet : chunk.datagram.packets) {
            const quic::Frame *last = packet.frames.empty() ? nullptr : &packet.frames.back();
            const auto *inside = last != nullptr ? std::any_cast<ChunkPtr>(&last->data) : nullptr;
            views.push_back({&QUIC_PACKETS,
                             std::string(SPACE_NAMES[packet.space]) + (last != nullptr ? last->name() : "ACK"),
                             numbered("number", packet.number), packet.bytes, inside != nullptr ? *inside : nullptr});
        }
        return views;
    }
};

const RegisterWireView<QuicView> QUIC_VIEW({&QUIC_PACKETS});
} // namespace

} // namespace tunnelsim
