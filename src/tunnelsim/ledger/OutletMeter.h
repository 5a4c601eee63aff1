#pragma once

#include "tunnelsim/common/Inet.h"

#include <inet/queueing/contract/IPacketQueue.h>

namespace tunnelsim {

/// Watches a network interface that sends at a limited rate: onto a wire, or through the shaper of a TUN device.
class OutletMeter : private cListener {
  public:
    /// `farEnd` is the interface at the other end of its wire, or null.
    OutletMeter(cModule& interface, const cModule *farEnd);

    /// These four count from when it was made.
    simtime_t busyTime() const { return busy - std::max(busyUntil - simTime(), SIMTIME_ZERO); }
    double sentBytes() const;
    int64_t lostFrames = 0;
    int64_t drops = 0;

    int64_t waitingBytes() const { return queue != nullptr ? queue->getTotalLength().get<B>() : 0; }
    bool isDown() const;

  private:
    void receiveSignal(cComponent *source, simsignal_t signal, cObject *value, cObject *details) override;
    void receiveSignal(cComponent *source, simsignal_t signal, bool value, cObject *details) override;
    using cListener::receiveSignal;
    void onSent(const cPacket& frame, simtime_t duration);

    const cModule& interface;
    const cModule *farEnd;
    const queueing::IPacketQueue *queue = nullptr;
    cChannel *wire = nullptr;
    simtime_t busy;
    simtime_t busyUntil;
    int64_t begunBytes = 0;
    double bytesPerSecond = 0;
};

} // namespace tunnelsim
