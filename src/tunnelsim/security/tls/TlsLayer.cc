#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
LayerKind tlsKind()
{
    LayerKind kind;
    kind.word = "tls";
    kind.type = "Tls";
    kind.carriers = {"tcp", "sctp", "quic", "datachannel"};
    kind.need = "needs a carrier that is reliable and ordered";
    // These are MultiTLS's four (Moura et al., section 3.3). Deeper stacks repeat them.
    kind.suites = {"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256", "TLS_RSA_WITH_AES_128_CCM_8",
                   "TLS_DHE_DSS_WITH_CAMELLIA_256_CBC_SHA256", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"};
    kind.isDefault = true;
    return kind;
}

const RegisterLayer TLS_LAYER(tlsKind());

LayerKind vtTlsKind()
{
    LayerKind kind;
    kind.word = "vttls";
    kind.type = "VtTls";
    kind.carriers = {"tcp", "sctp", "quic", "datachannel"};
    kind.need = "needs a carrier that is reliable and ordered";
    kind.caption = "vtTLS";
    kind.suites = {"TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384 TLS_RSA_WITH_AES_128_CBC_SHA256"};
    return kind;
}

const RegisterLayer VTTLS_LAYER(vtTlsKind());
} // namespace

} // namespace tunnelsim
