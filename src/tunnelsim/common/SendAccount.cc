#include "tunnelsim/common/SendAccount.h"

#include <inet/common/packet/Packet.h>
#include <inet/networklayer/common/NetworkInterface.h>
#include <inet/queueing/contract/IPacketQueue.h>

namespace tunnelsim {

namespace {
struct ChargeTag : TagBase {
    ChargeTag *dup() const override { return new ChargeTag(*this); }

    Charge charge;
};
} // namespace

SendAccount::SendAccount(std::function<void()> onRelease) : state(std::make_shared<State>(State{std::move(onRelease)}))
{
}

void SendAccount::charge(Packet& packet, int64_t amount)
{
    state->held += amount;
    const auto release = [account = std::weak_ptr(state), amount](const void * /*state*/) {
        const std::shared_ptr<State> open = account.lock();
        if (open == nullptr || getSimulation()->getSimulationStage() != CTX_EVENT)
            return;
        open->held -= amount;
        open->onRelease();
    };
    attachCharge(packet, Charge(state.get(), release));
}

Charge takeCharge(Packet& packet)
{
    const auto tag = packet.removeTagIfPresent<ChargeTag>();
    return tag != nullptr ? tag->charge : nullptr;
}

void attachCharge(Packet& packet, Charge charge)
{
    if (charge != nullptr)
        packet.addTag<ChargeTag>()->charge = std::move(charge);
}

bool keepsCharges(const NetworkInterface& interface)
{
    if (const auto *driver = dynamic_cast<const IChargeKeeper *>(interface.getSubmodule("driver")))
        return driver->keepsCharges();
    return dynamic_cast<queueing::IPacketQueue *>(interface.getSubmodule("queue")) != nullptr;
}

} // namespace tunnelsim
