#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
LayerKind openVpnKind()
{
    LayerKind kind;
    kind.word = "openvpn";
    kind.type = "OpenVpn";
    kind.carriers = {"udp", "tcp"};
    kind.need = "has a format for these carriers alone";
    kind.caption = "OpenVPN";
    kind.wellKnownPort = 1194;
    kind.suites = {"TLS_AES_256_GCM_SHA384"};
    kind.connectsAgain = true;
    kind.sharesProcess = true;
    return kind;
}

const RegisterLayer OPENVPN_LAYER(openVpnKind());
} // namespace

} // namespace tunnelsim
