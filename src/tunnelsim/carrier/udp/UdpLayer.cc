#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
const RegisterCarrier UDP_CARRIER({"udp", "UdpCarrier", /*isReliable=*/false, /*sharesPort=*/true});
} // namespace

} // namespace tunnelsim
