#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
LayerKind dtlsKind()
{
    LayerKind kind;
    kind.word = "dtls";
    kind.type = "Dtls";
    kind.carriers = {"udp", "sctp", "dccp"};
    kind.need = "needs a carrier that keeps the boundaries of messages";
    return kind;
}

const RegisterLayer DTLS_LAYER(dtlsKind());
} // namespace

} // namespace tunnelsim
