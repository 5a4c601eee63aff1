#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
const RegisterCarrier TCP_CARRIER({"tcp", "TcpCarrier", /*isReliable=*/true, /*sharesPort=*/true});
} // namespace

} // namespace tunnelsim
