#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
LayerKind sshKind()
{
    LayerKind kind;
    kind.word = "ssh";
    kind.type = "Ssh";
    kind.keepsAlive = true; // OpenSSH's TCPKeepAlive
    kind.carriers = {"tcp", "sctp", "quic", "datachannel"};
    kind.need = "needs a carrier that is reliable and ordered";
    kind.wellKnownPort = 22;
    return kind;
}

const RegisterLayer SSH_LAYER(sshKind());
} // namespace

} // namespace tunnelsim
