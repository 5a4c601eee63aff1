#include "tunnelsim/contract/Layers.h"

namespace tunnelsim {

namespace {
const RegisterCarrier SCTP_CARRIER({"sctp", "SctpCarrier", /*isReliable=*/true, /*sharesPort=*/true});
} // namespace

} // namespace tunnelsim
