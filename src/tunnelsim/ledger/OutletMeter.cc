#include "tunnelsim/ledger/OutletMeter.h"

#include "tunnelsim/ledger/IVaryingLink.h"

#include <inet/common/Simsignals.h>
#include <inet/networklayer/common/NetworkInterface.h>

namespace tunnelsim {

namespace {
const simsignal_t MESSAGE_SENT_SIGNAL = cComponent::registerSignal("messageSent");

bool isSwitchedOff(const cModule *module)
{
    const auto *interface = dynamic_cast<const NetworkInterface *>(module);
    return interface != nullptr && !interface->isUp();
}
} // namespace

OutletMeter::OutletMeter(cModule& interface, const cModule *farEnd) : interface(interface), farEnd(farEnd)
{
    cModule *queueModule = interface.getSubmodule("queue");
    queue = dynamic_cast<const queueing::IPacketQueue *>(queueModule);
    if (queue != nullptr)
        queueModule->subscribe(packetDroppedSignal, this);
    if (farEnd == nullptr)
        interface.getSubmodule("shaper")->subscribe(packetPulledSignal, this);
    else if ((wire = check_and_cast<NetworkInterface *>(&interface)->getTxTransmissionChannel()) != nullptr) {
        wire->subscribe(MESSAGE_SENT_SIGNAL, this);
        wire->subscribe("frameLost", this);
    }
}

double OutletMeter::sentBytes() const
{
    return static_cast<double>(begunBytes) - (busy - busyTime()).dbl() * bytesPerSecond;
}

bool OutletMeter::isDown() const
{
    const auto *link = dynamic_cast<const IVaryingLink *>(wire);
    return isSwitchedOff(&interface) || isSwitchedOff(farEnd) || (link != nullptr && link->isDown());
}

void OutletMeter::receiveSignal(cComponent * /*source*/, simsignal_t signal, cObject *value, cObject * /*details*/)
{
    const auto timeAt = [](const cPacket& frame, double rate) {
        return static_cast<double>(frame.getBitLength()) / rate;
    };
    if (signal == packetDroppedSignal)
        drops++;
    else if (signal == packetPulledSignal)
        onSent(*check_and_cast<cPacket *>(value),
               timeAt(*check_and_cast<cPacket *>(value), interface.par("shapedRate")));
    else if (const auto *frame = dynamic_cast<cPacket *>(dynamic_cast<cITimestampedValue&>(*value).objectValue(signal));
             frame != nullptr && !frame->isUpdate()) {
        // Behind a token bucket a frame takes no time, and uses up the link all the same.
        const bool isShaped = frame->getDuration() == 0 && wire->hasPar("shaped") && wire->par("shaped").boolValue();
        onSent(*frame, isShaped ? simtime_t(timeAt(*frame, wire->getNominalDatarate())) : frame->getDuration());
    }
}

void OutletMeter::receiveSignal(cComponent * /*source*/, simsignal_t /*signal*/, bool /*value*/, cObject * /*details*/)
{
    lostFrames++;
}

void OutletMeter::onSent(const cPacket& frame, simtime_t duration)
{
    begunBytes += frame.getByteLength();
    bytesPerSecond = duration > 0 ? static_cast<double>(frame.getByteLength()) / duration.dbl() : 0;
    busy += duration;
    busyUntil = std::max(busyUntil, simTime()) + duration;
}

} // namespace tunnelsim
