#include "tunnelsim/common/Clock.h"
#include "tunnelsim/common/EcnField.h"
#include "tunnelsim/common/Parameters.h"
#include "tunnelsim/queue/FlowHash.h"
#include "tunnelsim/queue/rules/FlowQueues.h"

#include <inet/queueing/queue/PacketQueue.h>

#include <unordered_map>

namespace tunnelsim {

namespace {
const simsignal_t MARKED_SIGNAL = cComponent::registerSignal("marked");
} // namespace

/// INET's queue stores the packets, shows them and keeps the statistics. The rules choose which one leaves or is lost.
class CoDelQueue : public queueing::PacketQueue {
  public:
    void pushPacket(Packet *packet, const cGate *gate) override
    {
        Enter_Method_Silent();
        const bool isFull = packetCapacity >= 0 && getNumPackets() >= packetCapacity;
        if (isFull && !hasFlows)
            overflowing = {packet};
        else {
            const bool mayBeMarked = usesEcn && isMarkable(*packet);
            const auto flow = static_cast<uint32_t>(hasFlows ? flowHashOf(*packet, salt) % flows : 0);
            packetsById[packet->getId()] = packet;
            rules->push(protocolTime(), flow, {packet->getId(), packet->getByteLength(), mayBeMarked});
            if (isFull)
                for (const int64_t id : rules->shedLongestFlow())
                    overflowing.push_back(release(id));
        }
        PacketQueue::pushPacket(packet, gate);
    }

    // As on Linux, a shaper that looks at the next packet has it chosen, however long it then waits for tokens.
    Packet *canPullPacket(const cGate * /*gate*/) const override
    {
        return isEmpty() ? nullptr : const_cast<CoDelQueue *>(this)->chooseNext();
    }

    Packet *pullPacket(const cGate *gate) override
    {
        Enter_Method_Silent();
        Packet *next = chooseNext();
        chosen = nullptr;
        if (next != queue.front()) {
            queue.remove(next);
            queue.insertBefore(queue.front(), next);
        }
        return PacketQueue::pullPacket(gate);
    }

    void removePacket(Packet *packet) override
    {
        if (packet == chosen)
            chosen = nullptr;
        else
            rules->remove(release(packet->getId())->getId());
        PacketQueue::removePacket(packet);
    }

    void removeAllPackets() override
    {
        Enter_Method_Silent();
        while (!isEmpty()) {
            Packet *first = getPacket(0);
            removePacket(first);
            delete first;
        }
    }

  protected:
    void initialize(int stage) override
    {
        PacketQueue::initialize(stage);
        if (stage != INITSTAGE_LOCAL)
            return;
        if (packetCapacity != -1)
            intInRange(par("packetCapacity"), 1);
        usesEcn = par("useEcn");
        hasFlows = hasPar("flows");
        if (hasFlows) {
            flows = intInRange(par("flows"), 1, 65536);
            salt = getRNG(0)->intRand();
        }
        const protocol::CoDel::Settings settings{toDuration(doubleInRange(par("target"), 1e-6, 3600)),
                                                 toDuration(doubleInRange(par("interval"), 1e-6, 3600))};
        rules.emplace(settings, hasFlows ? intInRange(par("quantum"), 256, 1 << 20) : 1 << 20);
    }

    bool isOverloaded() const override { return !overflowing.empty(); }

    queueing::IPacketDropperFunction *createDropperFunction(const char * /*dropperClass*/) const override
    {
        return new OverflowDropper();
    }

  private:
    struct OverflowDropper : queueing::IPacketDropperFunction {
        Packet *selectPacket(queueing::IPacketCollection *collection) const override
        {
            std::vector<Packet *>& overflowing = dynamic_cast<CoDelQueue&>(*collection).overflowing;
            Packet *last = overflowing.back();
            overflowing.pop_back();
            return last;
        }
    };

    Packet *chooseNext()
    {
        if (chosen != nullptr)
            return chosen;
        Enter_Method_Silent();
        const protocol::FlowQueues::Departure departure = rules->pop(protocolTime());
        for (const int64_t id : departure.dropped)
            dropPacket(static_cast<Packet *>(queue.remove(release(id))), CONGESTION);
        chosen = release(departure.id);
        if (departure.isMarked) {
            markCongestion(*chosen);
            cComponent::emit(MARKED_SIGNAL, true);
        }
        return chosen;
    }

    Packet *release(int64_t id) { return packetsById.extract(id).mapped(); }

    bool usesEcn = false;
    bool hasFlows = false;
    uint64_t flows = 1;
    uint64_t salt = 0;
    std::optional<protocol::FlowQueues> rules;
    /// Those that the rules hold.
    std::unordered_map<int64_t, Packet *> packetsById;
    std::vector<Packet *> overflowing;
    /// The next to leave, if somebody has asked for it.
    Packet *chosen = nullptr;
};

Define_Module(CoDelQueue);

} // namespace tunnelsim
