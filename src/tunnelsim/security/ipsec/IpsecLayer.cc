#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
LayerKind ipsecKind(const char *word, const char *type)
{
    LayerKind kind;
    kind.word = word;
    kind.type = type;
    kind.connectsAgain = true;
    kind.carriers = {"ip"};
    kind.need = "is an IP protocol of its own";
    return kind;
}

const RegisterLayer ESP_LAYER(ipsecKind("esp", "Esp"));
const RegisterLayer AH_LAYER(ipsecKind("ah", "Ah"));
} // namespace

} // namespace tunnelsim
