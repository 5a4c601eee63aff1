#pragma once

#include "tunnelsim/common/Chunks.h"

#include <inet/common/Module.h>
#include <inet/queueing/contract/IActivePacketSink.h>
#include <inet/queueing/contract/IPacketQueue.h>

namespace tunnelsim {

/// Gives a tunnel one simple way to use any of INET's queues.
class TunQueue : public Module, public queueing::IActivePacketSink, private cListener {
  public:
    class IReader {
      public:
        virtual ~IReader() = default;
        /// The queue has dropped a packet, new or old, for whatever reason.
        virtual void onQueueDrop() = 0;
        /// The queue now lets go of packets that it had held back, as a shaper does. It is not called during push().
        virtual void onQueueReleased() = 0;
    };

    /// Creates one as a submodule of `owner`. Call it in the first stage of initialization, so that the queue
    /// takes part in all of them.
    static TunQueue *create(cModule& owner, IReader& reader, const char *kind, int capacity);

    void push(Packet *packet);
    bool canPull() const { return qdisc->canPullSomePacket(queueOut); }
    std::unique_ptr<Packet> pull();
    int length() const { return qdisc->getNumPackets(); }
    int64_t bytes() const { return qdisc->getTotalLength().get<B>(); }
    /// Such as "3/500".
    std::string describeLength() const;

  private:
    queueing::IPassivePacketSource *getProvider(const cGate * /*gate*/) override { return qdisc; }
    void handleCanPullPacketChanged(const cGate *gate) override;
    void handlePullPacketProcessed(Packet * /*packet*/, const cGate * /*gate*/, bool /*successful*/) override {}
    void receiveSignal(cComponent *source, simsignal_t signal, cObject *packet, cObject *details) override;
    using cListener::receiveSignal;

    IReader *reader = nullptr;
    queueing::IPacketQueue *qdisc = nullptr;
    cGate *queueIn = nullptr;
    cGate *queueOut = nullptr;
    bool isCallingQueue = false;
};

} // namespace tunnelsim
