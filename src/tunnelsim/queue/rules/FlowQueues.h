#pragma once

#include "tunnelsim/queue/rules/CoDel.h"

#include <deque>
#include <map>
#include <vector>

namespace tunnelsim::protocol {

/// A queue with CoDel for each flow. They take turns by bytes, and one that has just become active goes first
/// (RFC 8290). With one flow this is plain CoDel.
class FlowQueues {
  public:
    struct Packet {
        /// The caller's name for it.
        int64_t id;
        int64_t bytes;
        /// Whether it gets an ECN mark in place of a drop.
        bool isMarkable = false;
        Time arrivedAt{};
    };

    struct Departure {
        std::vector<int64_t> dropped;
        int64_t id = 0;
        bool isMarked = false;
    };

    FlowQueues(const CoDel::Settings& settings, int64_t quantum) : settings(settings), quantum(quantum) {}

    void push(Time now, uint32_t flow, Packet packet);
    /// There must be a packet. CoDel never drops the last one.
    Departure pop(Time now);
    /// Makes room by dropping the older half of the longest flow, but at most 64 packets, as Linux does.
    std::vector<int64_t> shedLongestFlow();
    void remove(int64_t id);

  private:
    struct Flow {
        CoDel codel;
        std::deque<Packet> packets{};
        int64_t bytes = 0;
        int64_t credit = 0;
        bool isListed = false;
    };

    Packet takeFirst(Flow& flow);
    /// False if the flow has run empty.
    bool popFrom(Time now, Flow& flow, Departure& departure);

    CoDel::Settings settings;
    int64_t quantum;
    std::map<uint32_t, Flow> flows;
    std::deque<Flow *> newFlows;
    std::deque<Flow *> oldFlows;
    int64_t totalBytes = 0;
    int64_t longestPacket = 0;
};

} // namespace tunnelsim::protocol
