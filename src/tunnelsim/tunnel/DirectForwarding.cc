#include "tunnelsim/tunnel/DirectForwarding.h"

namespace tunnelsim {

DirectForwarding::DirectForwarding(cSimpleModule& module, IEndpoint& endpoint)
    : endpoint(endpoint), readTimer(module, "read", [this] { wake(); })
{
}

void DirectForwarding::onReceived(const ChunkPtr& ipPacket)
{
    unusedTurns = std::min(unusedTurns + 1, endpoint.waitingPackets());
    endpoint.deliver(ipPacket);
    if (isMidMessage)
        wake();
}

void DirectForwarding::onReaderBlocked(bool isBlocked)
{
    isMidMessage = isBlocked;
    wake();
}

void DirectForwarding::wake()
{
    while (mayForward() && simTime() >= endpoint.busyUntil()) {
        unusedTurns = std::max(unusedTurns - 1, 0);
        endpoint.forwardOne();
    }
    if (mayForward())
        readTimer.setNoLaterThan(endpoint.busyUntil());
}

void DirectForwarding::stop()
{
    readTimer.cancel();
    isMidMessage = false;
    unusedTurns = 0;
}

bool DirectForwarding::mayForward()
{
    return (!isMidMessage || unusedTurns > 0) && endpoint.canForward();
}

} // namespace tunnelsim
