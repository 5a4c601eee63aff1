#pragma once

#include <inet/common/INETDefs.h>

namespace tunnelsim {

// As in any model built on INET, its names and OMNeT++'s are used unqualified.
using namespace inet; // NOLINT(google-build-using-namespace)

} // namespace tunnelsim
