#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
LayerKind wireGuardKind()
{
    LayerKind kind;
    kind.word = "wireguard";
    kind.type = "WireGuard";
    kind.carriers = {"udp"};
    kind.need = "has no format for other carriers. To carry it over TCP, write \"plain/tcp wireguard\"";
    kind.caption = "WireGuard";
    kind.wellKnownPort = 51820;
    kind.connectsAgain = true;
    return kind;
}

const RegisterLayer WIREGUARD_LAYER(wireGuardKind());
} // namespace

} // namespace tunnelsim
