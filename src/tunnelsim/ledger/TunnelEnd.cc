#include "tunnelsim/ledger/TunnelEnd.h"

namespace tunnelsim {

namespace {
const simsignal_t RETRANSMISSION_SIGNAL = cComponent::registerSignal("retransmission");
const simsignal_t TIMEOUT_SIGNAL = cComponent::registerSignal("timeout");
const simsignal_t WINDOW_DROP_SIGNAL = cComponent::registerSignal("windowDrop");
const simsignal_t DELAYED_SIGNAL = cComponent::registerSignal("delayed");

bool isWarmingUp()
{
    return simTime() < getSimulation()->getWarmupPeriod();
}
} // namespace

TunnelEnd::TunnelEnd(Ledger& ledger, const cModule& payload, bool forwardsPorts)
    : Load(ledger, payload, true), isClient(payload.par("role").stdstringValue() == "client"),
      forwardsPorts(forwardsPorts)
{
    isTraffic = false;
    const cModule *stack = payload.getParentModule();
    if (stack->hasPar("layer"))
        layer = static_cast<int>(stack->par("layer").intValue());
    if (stack->hasPar("clientIndex"))
        clientIndex = static_cast<int>(stack->par("clientIndex").intValue());
    cModule *carrier = stack->getSubmodule("carrier");
    if (carrier != nullptr && carrier->getProperties()->get("signal", "retransmission") != nullptr) {
        retransmissions = 0;
        carrier->subscribe(RETRANSMISSION_SIGNAL, this);
    }
    if (carrier != nullptr && carrier->getProperties()->get("signal", "timeout") != nullptr) {
        timeouts = 0;
        carrier->subscribe(TIMEOUT_SIGNAL, this);
    }
    if (cModule *security = stack->getSubmodule("security"); security != nullptr)
        security->subscribe(forwardsPorts ? DELAYED_SIGNAL : WINDOW_DROP_SIGNAL, this);
}

void TunnelEnd::onUp()
{
    reconnects += openedAt ? 1 : 0;
    onOpened();
}

void TunnelEnd::onQueueDrop()
{
    queueDrops += isWarmingUp() ? 0 : 1;
}

void TunnelEnd::receiveSignal(cComponent * /*source*/, simsignal_t signal, bool value, cObject * /*details*/)
{
    if (isWarmingUp())
        return;
    if (signal == RETRANSMISSION_SIGNAL)
        retransmissions = retransmissions.value_or(0) + 1;
    else if (signal == TIMEOUT_SIGNAL)
        timeouts = timeouts.value_or(0) + 1;
    else if (signal == WINDOW_DROP_SIGNAL)
        windowDrops++;
    else {
        packets++;
        delayedPackets += value ? 1 : 0;
    }
}

} // namespace tunnelsim
