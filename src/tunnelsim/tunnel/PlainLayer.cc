#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
/// A TUN device straight on its carrier.
LayerKind plainKind()
{
    LayerKind kind;
    kind.word = "plain";
    kind.hasSecurity = kind.shakesHands = false;
    kind.carriers = {"udp", "sctp"};
    kind.need = "needs a carrier that keeps the boundaries of messages";
    return kind;
}

const RegisterLayer PLAIN_LAYER(plainKind());
} // namespace

} // namespace tunnelsim
