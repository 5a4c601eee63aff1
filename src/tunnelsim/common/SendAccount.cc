#include "tunnelsim/common/SendAccount.h"

#include <inet/common/packet/Packet.h>
#include <inet/networklayer/common/NetworkInterface.h>
#include <inet/queueing/contract/IPacketQueue.h>

namespace tunnelsim {

namespace {
constexpr const char *CHARGE = "charge";

/// No tag, because a copy of a packet shares its tags, and Qtenv keeps a copy of everything that is sent.
struct ChargeHolder : cObject {
    const char *getName() const override { return CHARGE; }
    ChargeHolder *dup() const override { return new ChargeHolder(); }

    Charge charge;
};

ChargeHolder *holderOf(const Packet& packet)
{
    auto& own = const_cast<Packet&>(packet); // OMNeT++ has no const accessors for these
    return own.hasObject(CHARGE) ? static_cast<ChargeHolder *>(own.getObject(CHARGE)) : nullptr;
}
} // namespace

struct SendAccount::Share {
    Share(const std::shared_ptr<State>& account, int64_t amount)
        : account(account), amount(amount), socket(account->socket)
    {
    }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    ~Share()
    {
        const std::shared_ptr<State> open = account.lock();
        if (open == nullptr || getSimulation()->getSimulationStage() != CTX_EVENT)
            return;
        open->held -= amount;
        open->onRelease();
    }

    std::weak_ptr<State> account;
    int64_t amount;
    uint64_t socket;
};

SendAccount::SendAccount(std::function<void()> onRelease)
    : state(std::make_shared<State>(
          State{std::move(onRelease), ++getSimulationOrSharedDataManager()->getSharedCounter("tunnelsim::sockets")}))
{
}

void SendAccount::charge(Packet& packet, int64_t amount)
{
    state->held += amount;
    const auto share = std::make_shared<Share>(state, amount);
    attachCharge(packet, Charge(share, &share->socket));
}

Charge chargeOf(const Packet& packet)
{
    const ChargeHolder *holder = holderOf(packet);
    return holder != nullptr ? holder->charge : nullptr;
}

Charge takeCharge(Packet& packet)
{
    ChargeHolder *holder = holderOf(packet);
    return holder != nullptr ? std::move(holder->charge) : nullptr;
}

void attachCharge(Packet& packet, Charge charge)
{
    if (charge == nullptr)
        return;
    ChargeHolder *holder = holderOf(packet);
    if (holder == nullptr)
        packet.addObject(holder = new ChargeHolder());
    holder->charge = std::move(charge);
}

uint64_t chargedSocketOf(const Packet& packet)
{
    const Charge charge = chargeOf(packet);
    return charge != nullptr ? *charge : 0;
}

namespace {
const IChargeKeeper *driverOf(const NetworkInterface& interface)
{
    return dynamic_cast<const IChargeKeeper *>(interface.getSubmodule("driver"));
}

bool hasQueue(const NetworkInterface& interface)
{
    return dynamic_cast<queueing::IPacketQueue *>(interface.getSubmodule("queue")) != nullptr;
}
} // namespace

bool keepsCharges(const NetworkInterface& interface)
{
    const IChargeKeeper *driver = driverOf(interface);
    return hasQueue(interface) || (driver != nullptr && driver->keepsCharges());
}

bool takesBursts(const NetworkInterface& interface)
{
    const IChargeKeeper *driver = driverOf(interface);
    return !hasQueue(interface) && (driver == nullptr || !driver->isTransform());
}

} // namespace tunnelsim
