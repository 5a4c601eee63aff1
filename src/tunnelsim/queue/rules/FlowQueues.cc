#include "tunnelsim/queue/rules/FlowQueues.h"

#include <algorithm>

namespace tunnelsim::protocol {

void FlowQueues::push(Time now, uint32_t flow, Packet packet)
{
    auto found = flows.find(flow);
    if (found == flows.end())
        found = flows.emplace(flow, Flow{CoDel(settings)}).first;
    Flow& own = found->second;
    packet.arrivedAt = now;
    own.packets.push_back(packet);
    own.bytes += packet.bytes;
    totalBytes += packet.bytes;
    longestPacket = std::max(longestPacket, packet.bytes);
    if (!own.isListed) {
        own.isListed = true;
        own.credit = quantum;
        newFlows.push_back(&own);
    }
}

FlowQueues::Departure FlowQueues::pop(Time now)
{
    Departure departure;
    for (;;) {
        const bool isNew = !newFlows.empty();
        std::deque<Flow *>& list = isNew ? newFlows : oldFlows;
        Flow& flow = *list.front();
        const bool hasTurn = flow.credit > 0;
        if (hasTurn && popFrom(now, flow, departure))
            return departure;
        list.pop_front();
        flow.credit += hasTurn ? 0 : quantum;
        // An empty new flow waits among the old ones once. Otherwise it could be new for ever, and starve them.
        flow.isListed = !hasTurn || (isNew && !oldFlows.empty());
        if (flow.isListed)
            oldFlows.push_back(&flow);
    }
}

bool FlowQueues::popFrom(Time now, Flow& flow, Departure& departure)
{
    while (!flow.packets.empty()) {
        const Packet packet = takeFirst(flow);
        const bool signals = flow.codel.signalsWith(now, now - packet.arrivedAt, totalBytes > longestPacket);
        if (!signals || packet.isMarkable) {
            flow.credit -= packet.bytes;
            departure.id = packet.id;
            departure.isMarked = signals;
            return true;
        }
        departure.dropped.push_back(packet.id);
    }
    flow.codel.onEmpty();
    return false;
}

std::vector<int64_t> FlowQueues::shedLongestFlow()
{
    constexpr size_t MOST_PACKETS = 64;
    const auto isShorter = [](const auto& one, const auto& other) { return one.second.bytes < other.second.bytes; };
    Flow& longest = std::max_element(flows.begin(), flows.end(), isShorter)->second;
    const int64_t keptBytes = (longest.bytes + 1) / 2;
    std::vector<int64_t> dropped;
    do
        dropped.push_back(takeFirst(longest).id);
    while (longest.bytes > keptBytes && dropped.size() < MOST_PACKETS);
    longest.codel.onOverflow(static_cast<int>(dropped.size()));
    return dropped;
}

void FlowQueues::remove(int64_t id)
{
    for (auto& [number, flow] : flows) {
        const auto found = std::find_if(flow.packets.begin(), flow.packets.end(),
                                        [id](const Packet& packet) { return packet.id == id; });
        if (found == flow.packets.end())
            continue;
        std::rotate(flow.packets.begin(), found, std::next(found));
        takeFirst(flow);
        return;
    }
}

FlowQueues::Packet FlowQueues::takeFirst(Flow& flow)
{
    const Packet packet = flow.packets.front();
    flow.packets.pop_front();
    flow.bytes -= packet.bytes;
    totalBytes -= packet.bytes;
    return packet;
}

} // namespace tunnelsim::protocol
