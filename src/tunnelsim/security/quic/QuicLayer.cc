#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
LayerKind quicKind()
{
    LayerKind kind;
    kind.word = "quic";
    kind.type = "Quic";
    kind.carriers = {"udp"};
    kind.need = "is a transport of its own, in datagrams";
    kind.wellKnownPort = 443;
    kind.suites = {"TLS_AES_128_GCM_SHA256"};
    kind.sharesProcess = true;
    return kind;
}

const RegisterLayer QUIC_LAYER(quicKind());
const RegisterCarrier QUIC_CARRIER({"quic", "QuicCarrier", /*isReliable=*/true, /*sharesPort=*/true,
                                    /*portsOf=*/"udp"});
} // namespace

} // namespace tunnelsim
