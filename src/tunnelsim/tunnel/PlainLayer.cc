#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
/// A TUN device straight on its carrier, or over a byte stream with a length before each packet.
LayerKind plainKind()
{
    LayerKind kind;
    kind.word = "plain";
    kind.hasSecurity = kind.shakesHands = false;
    kind.carriers = {"udp", "sctp", "tcp", "dccp", "datachannel"};
    kind.typesByCarrier = {{"tcp", "Framing"}};
    return kind;
}

const RegisterLayer PLAIN_LAYER(plainKind());
} // namespace

} // namespace tunnelsim
