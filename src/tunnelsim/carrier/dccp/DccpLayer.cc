#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
const RegisterCarrier DCCP_CARRIER({"dccp", "DccpCarrier", /*isReliable=*/false});
} // namespace

} // namespace tunnelsim
