#include "tunnelsim/common/HostLifecycle.h"
#include "tunnelsim/common/Shortcut.h"

#include <inet/transportlayer/udp/Udp.h>

namespace tunnelsim {

class TunnelUdp : public QuietWhenDown<WithShortcuts<Udp>> {};

Define_Module(TunnelUdp);

} // namespace tunnelsim
