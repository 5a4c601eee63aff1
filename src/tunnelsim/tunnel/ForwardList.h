#pragma once

#include "tunnelsim/contract/IForwarding.h"

namespace tunnelsim {

/// The forwards that a parameter lists, one for each port. PortForwarder.ned has the keys.
std::vector<Forward> readForwards(const cPar& parameter);

/// Also the name of the forwarder's gate to that protocol's carrier.
const char *nameOf(Forward::Protocol protocol);

} // namespace tunnelsim
